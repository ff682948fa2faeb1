//! What a server writes to its stderr. The end of it is kept, to explain the server's death.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStderr;
use tokio::sync::watch;

use crate::runtime::Secrets;
use crate::syntax::text::gist;

const LINES_KEPT: usize = 6;
const MAX_LINE_BYTES: u64 = 64 * 1024;
/// How long a dying server's last words may trail the closing of its stdout.
const GRACE: Duration = Duration::from_millis(200);

pub struct Log(watch::Receiver<VecDeque<String>>);

impl Log {
    pub fn follow(stderr: ChildStderr, secrets: Secrets) -> Self {
        let (sender, lines) = watch::channel(VecDeque::new());
        tokio::spawn(async move {
            let (mut stderr, mut bytes) = (BufReader::new(stderr), Vec::new());
            while let Ok(1..) = (&mut stderr).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).await {
                let line = gist(&secrets.message(&String::from_utf8_lossy(&std::mem::take(&mut bytes))));
                tracing::debug!("server: {line}");
                sender.send_modify(|lines| {
                    lines.push_back(line);
                    lines.drain(..lines.len().saturating_sub(LINES_KEPT));
                });
            }
        });
        Self(lines)
    }

    pub async fn last_words(&self) -> Option<String> {
        let mut lines = self.0.clone();
        tokio::time::timeout(GRACE, async { while lines.changed().await.is_ok() {} }).await.ok();
        Some(Vec::from(lines.borrow().clone()).join("\n")).filter(|words| !words.trim().is_empty())
    }
}
