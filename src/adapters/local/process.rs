//! A child process that takes all of its own children with it when it is dropped.

use std::io;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::Command;

pub struct Process(pub Box<dyn ChildWrapper>);

impl Process {
    pub fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        command.spawn().map(Self)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.start_kill().ok();
    }
}
