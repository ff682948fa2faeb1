//! Remote agents: MCP servers over streamable HTTP and stdio.

mod address;
mod log;
mod server;

use std::collections::BTreeMap;
use std::path::Path;

use address::Address;
use async_trait::async_trait;
use futures::future::{join_all, try_join_all};
use server::Server;

use super::Environment;
use super::passwords::Passwords;
use crate::machine::{Failure, ToolCall};
use crate::program::{AgentId, Catalog, Program, Value};
use crate::runtime::Tools;
use crate::syntax::Diagnostic;

/// The servers of one program.
#[derive(Default)]
pub struct Servers(BTreeMap<AgentId, Server>, Passwords);

impl Servers {
    /// Works out how to reach each server, and starts none. Paths are relative to `folder`.
    pub fn new(program: &Program, folder: &Path, environment: Environment) -> Result<Self, Box<Diagnostic>> {
        let passwords = Passwords::new(program, environment);
        let server = |id: AgentId| {
            let agent = &program[id];
            let address = Address::new(agent.remote.as_ref()?, folder, environment).transpose()?.map(|mut address| {
                passwords.mask_in(&mut address.secrets);
                (id, Server::new(agent, address))
            });
            Some(address.map_err(|error| Box::new(error.at(agent.span))))
        };
        Ok(Self(program.agent_ids().filter_map(server).collect::<Result<_, _>>()?, passwords))
    }

    /// Connects to them all at once, and lists their tools. [`Servers::close`] must follow.
    pub async fn connect(&self) -> Result<Catalog, Box<Diagnostic>> {
        let listed = self.0.iter().map(async |(id, server)| server.connect().await.map(|tools| (*id, tools)));
        Ok(try_join_all(listed).await?.into_iter().collect())
    }

    /// Returns once no process that was started is left.
    pub async fn close(&self) {
        join_all(self.0.values().map(Server::close)).await;
        // A server that was dropped while it started is killed by a task of its own.
        tokio::task::yield_now().await;
    }
}

#[async_trait]
impl Tools for Servers {
    async fn call(&self, call: ToolCall) -> Result<Value, Failure> {
        let server = self.0.get(&call.agent).ok_or_else(|| Failure::new("this agent has no server"))?;
        server.call(call.name, &self.1.fill(&call.arguments)?).await
    }
}
