//! Meetings. One member has the floor at a time, and the [`Meeting`] itself is the token that
//! passes between them. So no two speak at once, and no two change the shared state at once.

mod agenda;
mod attendance;
mod floor;
mod listening;
mod speech;

use std::collections::VecDeque;

pub use agenda::Meeting;
use agenda::Words;
pub use attendance::invitees;
use serde::{Deserialize, Serialize};

use super::task::Task;
use super::{Failure, Ticket};
use crate::program::{Address, CURRENT_MEETING, SHARED_STATE, Value};

/// A task's place in a meeting.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seat {
    /// As it was when this member last had the floor.
    pub meeting: Meeting,
    /// What `$current_meeting` holds.
    about: Value,
    /// How many frames lie under the meeting's playbook.
    depth: usize,
    /// What it has heard, and no wait has taken.
    unread: VecDeque<Words>,
    /// Whom it has heard at all.
    speakers: Vec<Option<Address>>,
    /// What the user typed unasked, while another had the floor.
    interjections: Vec<String>,
    /// The host's question to the person whose turn it is.
    asking: Option<Ticket>,
    /// The floor came back to the host because nobody had more to say.
    is_silent: bool,
    /// What the host's playbook returned. It is held until the guests have finished theirs.
    outcome: Option<Result<Value, Failure>>,
}

impl Task {
    pub fn meeting(&self) -> Option<&Meeting> {
        self.seats.last().map(|seat| &seat.meeting)
    }

    /// The variables that the meeting in hand supplies.
    pub fn meeting_variables(&self) -> impl DoubleEndedIterator<Item = (&'static str, &Value)> {
        self.seats
            .last()
            .into_iter()
            .flat_map(|seat| [(CURRENT_MEETING, &seat.about), (SHARED_STATE, &seat.meeting.shared)])
    }
}
