//! The `playbooks` command.

fn main() -> std::process::ExitCode {
    playbooks::cli::main()
}
