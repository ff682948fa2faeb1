//! What a run needs of the outside world.

use std::io;
use std::time::Duration;

use async_trait::async_trait;

use crate::machine::{Ending, Event, Failure, Lookout, Notification, Prompt, Reply, Request, Told, ToolCall, Work};
use crate::program::{Signal, Toolbox, Value};

#[async_trait]
pub trait Model: Send + Sync {
    /// Makes one attempt. `progress` is given the reply's text so far, each time it grows.
    async fn reply(
        &self,
        request: &Request,
        progress: &mut (dyn for<'a> FnMut(&'a str) + Send),
    ) -> Result<Reply, ModelError>;
}

#[derive(Debug)]
pub enum ModelError {
    /// Another attempt may succeed, after the delay if the server named one.
    Transient(Failure, Option<Duration>),
    Permanent(Failure),
}

#[async_trait]
pub trait Tools: Send + Sync {
    /// Dropping the future calls the call off.
    async fn call(&self, call: ToolCall) -> Result<Value, Failure>;
}

#[async_trait]
pub trait System: Send + Sync {
    /// Dropping the future calls the work off.
    async fn perform(&self, work: Work) -> Result<Value, Failure>;

    async fn use_tool(&self, toolbox: Toolbox, call: ToolCall) -> Result<Value, Failure>;
}

/// What comes to a run, and goes from it, while nobody is asked.
#[async_trait]
pub trait Post: Send + Sync {
    /// The events that `lookout` is for and that have come by now.
    fn signals(&self, _lookout: &Lookout) -> Result<Vec<Signal>, Failure> {
        Ok(Vec::new())
    }

    /// What the run has been told since the one numbered `after`.
    fn told(&self, _after: i64) -> Vec<(i64, Told)> {
        Vec::new()
    }

    /// `key` is the same if the run sends this very one again.
    async fn notify(&self, key: &str, notification: &Notification) -> Result<(), Failure>;
}

/// Whoever watches the run and answers its questions.
pub trait Person {
    /// Whether [`Person::preview`] shows anything.
    fn previews(&self) -> bool {
        false
    }

    /// An error stops the run, since nobody would see the rest of it.
    fn observe(&mut self, event: &Event) -> io::Result<()>;

    /// Called before the run acts on, or waits for, anything outside it.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// What `agent` is about to say, if the reply that is arriving turns out to be valid.
    fn preview(&mut self, _agent: &str, _texts: &[String]) -> io::Result<()> {
        Ok(())
    }

    /// Starts reading one line or, with `None`, stops.
    fn listen(&mut self, prompt: Option<Prompt>);

    /// The line being read, or `None` at the end of input. It stays pending while no line is
    /// wanted, and nothing is lost if it is dropped.
    fn typed(&mut self) -> impl Future<Output = Result<Option<String>, Ending>>;
}
