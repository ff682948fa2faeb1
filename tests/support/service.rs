//! The binary as a server, which is killed when this is dropped.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value as Json;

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
}

impl Drop for Service {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
