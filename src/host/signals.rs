//! The signals that ask the process to stop. One that cannot be listened for never comes.

use crate::machine::Ending;

/// Ends with Ctrl-C, or with [`termination`].
pub async fn interruption() -> Ending {
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        () = termination() => {}
    }
    Ending::INTERRUPTED
}

pub async fn termination() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let (Ok(mut terminate), Ok(mut hangup)) = (signal(SignalKind::terminate()), signal(SignalKind::hangup())) {
            tokio::select! {
                _ = terminate.recv() => return,
                _ = hangup.recv() => return,
            }
        }
    }
    std::future::pending().await
}
