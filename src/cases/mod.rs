//! Tests for playbooks. A case holds what the world outside answered, and what the run then did.
//!
//! A replay drives the same machine as a live run, on a virtual clock. This layer reads no file.

mod case;
mod coverage;
mod format;
mod player;
mod record;
pub mod transcript;

pub use case::{Case, Entry};
pub use coverage::Coverage;
pub use player::{Mode, Nobody, Played, Stage};
pub use record::{obstacle, recorded, topped_up};
