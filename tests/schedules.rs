//! When schedules come.

use jiff::Timestamp;
use playbooks::program::Schedule;

use crate::support::assert_has;

/// Its next times after `start`, all in UTC and to the minute.
fn times(text: &str, start: &str, count: usize) -> Vec<String> {
    let (schedule, start) = (Schedule::read(text).unwrap(), format!("{start}Z").parse::<Timestamp>().unwrap());
    let times = std::iter::successors(Some(start), |time| schedule.after(*time));
    times.skip(1).take(count).map(|time| time.strftime("%m-%d %H:%M").to_string()).collect()
}

#[test]
fn cron_and_english_give_these_times_after_a_friday_noon() {
    for (text, expected) in [
        ("On schedule `0 14 * * *`", ["01-08 14:00", "01-09 14:00"]),
        ("On schedule `*/20 9 * * MON` Asia/Tokyo", ["01-11 00:00", "01-11 00:20"]),
        ("Every 15 minutes", ["01-08 12:15", "01-08 12:30"]),
        ("Every weekday at 08:00 Europe/Berlin", ["01-11 07:00", "01-12 07:00"]),
        ("every Monday and Friday at 5 pm in America/New_York", ["01-08 22:00", "01-11 22:00"]),
        ("Every day at 12am and noon", ["01-09 00:00", "01-09 12:00"]),
        ("Every month on the 1st at 08:30", ["02-01 08:30", "03-01 08:30"]),
        ("Every month on the last day", ["01-31 00:00", "02-28 00:00"]),
    ] {
        assert_eq!(times(text, "2027-01-08T12:00", 2), expected, "{text}");
    }
}

#[test]
fn a_time_that_the_clocks_skip_or_repeat_comes_once() {
    let daily = "Every day at 02:30 Europe/Berlin";
    assert_eq!(times(daily, "2027-03-27T00:00", 3), ["03-27 01:30", "03-28 01:00", "03-29 00:30"]);
    assert_eq!(times(daily, "2027-10-30T00:00", 3), ["10-30 00:30", "10-31 00:30", "11-01 01:30"]);
}

#[test]
fn what_cannot_be_meant_is_refused() {
    for (text, message) in [
        ("Every day at 25:00", "cannot be read"),
        ("Every evening at 8", "cannot be read"),
        ("Every night at 12", "cannot be read"),
        ("Every day at 9am EST", "`EST` is not a time zone"),
        ("Every day at 9am Mars/Olympus", "is not a time zone"),
        ("On schedule `61 * * * *`", "is not a cron pattern"),
        ("On schedule `0 0 30 2 *`", "never comes"),
    ] {
        assert_has(&Schedule::read(text).unwrap_err().message, message);
    }
}
