//! How to reach a server, with each `${NAME}` filled in from the environment.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};

use crate::adapters::secrets::fill;
use crate::adapters::{Environment, http, python};
use crate::program::{Remote, Transport};
use crate::runtime::Secrets;
use crate::syntax::Diagnostic;

const LAUNCHER: &str = include_str!("launcher.py");

/// What a server inherits. Anything else, a model's key above all, must be passed in `env`.
const INHERITED: &[&str] = &[
    "HOME",
    "LANG",
    "LC_ALL",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER", // and on Windows:
    "APPDATA",
    "LOCALAPPDATA",
    "PATHEXT",
    "SYSTEMROOT",
    "TEMP",
    "USERPROFILE",
];

pub struct Address {
    pub route: Route,
    /// The URL or the command as it was written, so with no secret in it.
    pub written: String,
    pub timeout: Option<Duration>,
    pub secrets: Secrets,
}

pub enum Route {
    Http { url: Url, headers: HashMap<HeaderName, HeaderValue> },
    Stdio { program: PathBuf, args: Vec<String>, env: Vec<(String, String)>, folder: PathBuf },
}

type Filled<T> = Result<T, Box<Diagnostic>>;

impl Route {
    fn stdio(
        program: PathBuf,
        args: Vec<String>,
        env: &BTreeMap<String, String>,
        folder: &Path,
        environment: Environment,
        mut fill: impl FnMut(&str) -> Filled<String>,
    ) -> Filled<Self> {
        let args = args.iter().map(|arg| fill(arg)).collect::<Filled<_>>()?;
        let inherited = INHERITED.iter().filter_map(|&name| Some(Ok((name.to_owned(), environment(name)?))));
        let given = env.iter().map(|(name, value)| Ok((name.clone(), fill(value)?)));
        Ok(Self::Stdio {
            program,
            args,
            env: inherited.chain(given).collect::<Filled<_>>()?,
            folder: folder.to_owned(),
        })
    }
}

impl Address {
    /// `None` if it has no server.
    pub fn new(remote: &Remote, folder: &Path, environment: Environment) -> Filled<Option<Self>> {
        let folder = &remote.cwd.as_ref().map_or(folder.to_owned(), |cwd| folder.join(cwd));
        let mut secrets = Secrets::default();
        let mut fill = |text: &str| fill(text, environment, &mut secrets);
        let (route, written) = match &remote.transport {
            Transport::Builtin(_) => return Ok(None),
            Transport::Http { url: written, headers } => {
                let url = http::url(&fill(written)?).ok_or_else(|| {
                    Diagnostic::error(format!("`{written}` is not an HTTP URL"))
                        .hint("write it as in `http://localhost:8088/mcp`")
                })?;
                let headers = headers.iter().map(|(name, value)| header(name, &fill(value)?)).collect::<Filled<_>>()?;
                (Route::Http { url, headers }, written.clone())
            }
            Transport::Stdio { command, args, env } => {
                let program = PathBuf::from(fill(command)?);
                let program = if program.components().count() > 1 { folder.join(program) } else { program };
                let route = Route::stdio(program, args.clone(), env, folder, environment, &mut fill)?;
                (route, [command].into_iter().chain(args).map(String::as_str).collect::<Vec<_>>().join(" "))
            }
            Transport::Script { path, variable, args, env } => {
                let args =
                    ["-c", LAUNCHER, variable, path].map(str::to_owned).into_iter().chain(args.clone()).collect();
                let python = python(environment);
                (
                    Route::stdio(python.clone().into(), args, env, folder, environment, &mut fill)?,
                    format!("{python} {path}"),
                )
            }
        };
        Ok(Some(Self { route, written, timeout: remote.timeout_s.map(Duration::from_secs_f64), secrets }))
    }
}

fn header(name: &str, value: &str) -> Filled<(HeaderName, HeaderValue)> {
    name.parse().ok().zip(value.trim().parse().ok()).ok_or_else(|| {
        Diagnostic::error(format!("the header `{name}` holds a character that HTTP does not allow"))
            .hint("look for a line break in its value, or a space in its name")
            .into()
    })
}
