//! The real binary, in a folder of its own and with an empty environment.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

use super::{Server, assert_has, main_with};

pub struct Test {
    folder: TempDir,
    environment: Vec<(String, String)>,
}

pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

impl Test {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let home = folder.path().join(".store").to_str().unwrap().to_owned();
        Self { folder, environment: Vec::new() }
            .env("PATH", &std::env::var("PATH").unwrap())
            .env("PLAYBOOKS_HOME", &home)
            .input("")
    }

    /// With `main.md`, which starts with `steps`.
    pub fn steps(steps: &str) -> Self {
        Self::new().file("main.md", main_with(steps))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn weather_server(self, folder: &str) -> Self {
        let copy =
            |test: Self, name| test.file(&format!("{folder}/{name}"), super::read(&format!("programs/servers/{name}")));
        ["weather.py", "stdio.py"].into_iter().fold(self, copy)
    }

    pub fn input(self, text: impl AsRef<[u8]>) -> Self {
        self.file(".stdin", text)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn model(self, server: &Server) -> Self {
        self.env("OPENAI_BASE_URL", &server.url).env("PLAYBOOKS_MODEL", "openai/test")
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_playbooks"));
        self.situate(command.args(line.split(' ')));
        command
    }

    /// Gives `command` this folder, environment and input.
    pub fn situate(&self, command: &mut Command) {
        command.current_dir(&self.folder).env_clear().envs(self.environment.iter().cloned());
        command.stdin(File::open(self.path(".stdin")).unwrap()).stdout(Stdio::piped()).stderr(Stdio::piped());
    }

    /// Runs it on a terminal. Each pair is some text to wait for, and the keys to press then.
    #[track_caller]
    pub fn talks(&self, line: &str, dialogue: &[[&str; 2]]) -> Output {
        let mut command = Command::new("python3");
        command.arg(super::path("tests/clients/terminal.py")).arg(serde_json::json!(dialogue).to_string());
        self.situate(command.arg(env!("CARGO_BIN_EXE_playbooks")).args(line.split(' ')));
        Self::finish(0, &mut command)
    }

    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> Output {
        Self::finish(code, &mut self.command(line))
    }

    #[track_caller]
    pub fn finish(code: i32, command: &mut Command) -> Output {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "stdout:\n{stdout}\nstderr:\n{stderr}");
        Output { stdout, stderr }
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Starts the command with `--json`, and returns once it has printed an event that holds `part`.
    pub fn start_until(&self, line: &str, part: &str) -> Child {
        let mut child = self.command(&format!("{line} --json")).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains(part)), "no event has {part:?}");
        child
    }

    /// Runs `main.md`.
    #[track_caller]
    pub fn run(&self, code: i32) -> Output {
        self.exits(code, "run main.md")
    }
}

impl Output {
    #[track_caller]
    pub fn prints(self, stdout: &str) -> Self {
        assert_eq!(self.stdout, stdout, "stderr:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn notes(self, part: &str) -> Self {
        assert_has(&self.stderr, part);
        self
    }

    pub fn events(&self) -> Vec<Json> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
