//! All the integration tests, as one binary.
//!
//! Those of the language run in [`support::Simulation`], on a virtual clock. Those of the command
//! and its adapters run the real binary through [`support::Test`].

#[macro_use]
mod support;

mod agents;
mod approvals;
mod chat;
mod command;
mod context;
mod crashes;
mod creation;
mod diagnostics;
mod docs;
mod examples;
mod grammar;
mod imports;
mod language;
mod layers;
mod long_waits;
mod mcp;
mod mcp_server;
mod meetings;
mod model;
mod parallel;
mod people;
mod procedures;
mod properties;
mod prose;
mod python;
mod resuming;
mod routes;
mod schedules;
mod serving;
mod shell;
mod store;
mod testing;
mod triggers;
mod waiting;
mod wiki;
mod wording;
