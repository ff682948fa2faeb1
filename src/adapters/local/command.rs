//! Running a script with `sh`.

use std::io;
use std::process::{ExitStatus, Stdio};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::Local;
use super::process::Process;
use crate::machine::Failure;
use crate::program::Value;
use crate::syntax::text::gist;

/// How many of a failed command's last lines are shown.
const LINES_SHOWN: usize = 10;

impl Local {
    pub(super) async fn command(&self, script: &str, values: &[String]) -> Result<Value, Failure> {
        let mut command = Command::new("sh");
        // With `-e`, a script of several lines stops at the first that fails.
        command
            .args(["-ec", script])
            .envs(&self.environment)
            .env_remove(crate::adapters::TOKEN_VARIABLE)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.envs(values.iter().zip(1..).map(|(value, number)| (format!("PLAYBOOKS_VALUE_{number}"), value)));
        let (status, stdout, stderr) = match tokio::time::timeout(self.command_timeout, finish(command)).await {
            Ok(Ok(finished)) => finished,
            Ok(Err(error)) => {
                let hint = "pass a large value, or take a large output, through a file";
                return Err(Failure::new(format!("the command could not run: {error}")).hint(hint));
            }
            Err(_) => {
                let failure = Failure::new(format!("the command did not end in {:?}", self.command_timeout));
                return Err(failure.hint("raise `command_timeout` in playbooks.toml"));
            }
        };
        if status.success() {
            return Ok(stdout.strip_suffix('\n').unwrap_or(&stdout).into());
        }
        let output = self.secrets.message((stdout + &stderr).trim_end());
        let mut last: Vec<String> = output.lines().rev().take(LINES_SHOWN).map(gist).collect();
        last.reverse();
        let hint = if last.is_empty() {
            "it wrote nothing".to_owned()
        } else {
            format!("it last wrote:\n{}", last.join("\n"))
        };
        let mut failure = Failure::new(format!("the command ended with {status}")).hint(hint);
        let code = status.code().map_or(Value::Null, |code| Value::Int(code.into()));
        failure.details = vec![("exit_code".to_owned(), code), ("output".to_owned(), output.into())];
        Err(failure)
    }
}

async fn finish(command: Command) -> io::Result<(ExitStatus, String, String)> {
    let mut process = Process::spawn(command)?;
    let (stdout, stderr) = (process.0.stdout().take(), process.0.stderr().take());
    // What the shell leaves running would hold the pipes open, so it goes with the shell.
    let status = async move { process.0.inner_mut().wait().await };
    tokio::try_join!(status, text(stdout), text(stderr))
}

async fn text(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe
        && pipe.take(Value::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).await? > Value::MAX_BYTES
    {
        return Err(io::Error::other(format!("it wrote more than {} MiB", Value::MAX_BYTES >> 20)));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
