//! The binary as a server, which is killed when this is dropped.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::Test;

/// So that a test which would never end fails.
const MAX_POLLS: u32 = 3_000;
pub const TOKEN: &str = "a-token-for-the-tests";

pub struct Service {
    child: Child,
    stdout: BufReader<ChildStdout>,
    pub url: String,
    /// The line that says where it listens.
    pub banner: String,
}

impl Service {
    pub fn piped(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        Self { stdout: BufReader::new(child.stdout.take().unwrap()), child, url: String::new(), banner: String::new() }
    }

    /// Returns once it listens.
    pub fn start(command: Command) -> Self {
        let mut service = Self::piped(command);
        let mut lines = BufReader::new(service.child.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok)
            .inspect(|line| eprintln!("{line}"));
        service.banner = lines.find(|line| line.starts_with("serving")).expect("it did not start");
        service.url = format!("http://{}", service.banner.split("//").nth(1).unwrap().split('/').next().unwrap());
        std::thread::spawn(move || lines.count());
        service
    }

    /// Writes a line, and reads one.
    pub fn exchange(&mut self, message: Json) -> String {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
        (&mut self.stdout).lines().next().unwrap().unwrap()
    }

    /// The status and the body. The token is sent unless `headers` has another.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        let mut all = reqwest::header::HeaderMap::new();
        for (name, value) in
            [("authorization", &*format!("Bearer {TOKEN}")), ("content-type", "application/json")].iter().chain(headers)
        {
            all.insert(name.parse::<reqwest::header::HeaderName>().unwrap(), value.parse().unwrap());
        }
        let client = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let request = client.request(method.parse().unwrap(), format!("{}{path}", self.url));
        let response = request.headers(all).body(body.to_owned()).send().unwrap();
        (response.status().as_u16(), response.text().unwrap())
    }

    /// Serves the folder of `test`.
    pub fn of(test: &Test) -> Self {
        Self::with(test, ".")
    }

    /// `arguments` are those of `serve`.
    pub fn with(test: &Test, arguments: &str) -> Self {
        let mut command = test.command(&format!("serve {arguments} --port 0"));
        command.env("PLAYBOOKS_TOKEN", TOKEN);
        Self::start(command)
    }

    /// The body of the answer to a line such as `POST /v1/events`, which must have that status.
    #[track_caller]
    pub fn expect(&self, status: u16, line: &str, body: Json) -> Json {
        let (method, path) = line.split_once(' ').unwrap();
        let (given, text) =
            self.send(method, path, &[], &if body.is_null() { String::new() } else { body.to_string() });
        assert_eq!(given, status, "{line}: {text}");
        serde_json::from_str(&text).unwrap_or(text.into())
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Json {
        self.expect(200, &format!("GET {path}"), Json::Null)
    }

    /// What is at `path`, once that fits.
    #[track_caller]
    pub fn until(&self, path: &str, fits: impl Fn(&Json) -> bool) -> Json {
        for _ in 0..MAX_POLLS {
            match self.get(path) {
                found if fits(&found) => return found,
                _ => std::thread::sleep(Duration::from_millis(10)),
            }
        }
        panic!("{path} is still {}", self.get(path))
    }

    /// Starts a run, and gives its id.
    #[track_caller]
    pub fn run(&self, playbook: &str, body: Json) -> Json {
        self.expect(202, &format!("POST /v1/playbooks/{playbook}/run"), body)["run"].clone()
    }

    /// The run, once it has that status.
    #[track_caller]
    pub fn reaches(&self, run: &Json, status: &str) -> Json {
        self.until(&format!("/v1/runs/{}", run.as_str().unwrap()), |run| run["status"] == status)
    }

    #[track_caller]
    pub fn steer(&self, status: u16, run: &Json, action: &str, body: Json) -> Json {
        self.expect(status, &format!("POST /v1/runs/{}/{action}", run.as_str().unwrap()), body)
    }

    /// Sends an event of the source `git`, and gives what came of it.
    #[track_caller]
    pub fn event(&self, kind: &str, data: Json) -> Json {
        self.expect(202, "POST /v1/events", json!({ "source": "git", "type": kind, "data": data }));
        self.until("/v1/events", |events| !events[0]["outcome"].is_null())[0]["outcome"].clone()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
