//! Schedules, in cron or in English.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::syntax::text::{clip, strip_any};
use crate::syntax::{Diagnostic, fault, period};

const DAYS: [&str; 7] = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const DAY_MS: u64 = 86_400_000;
const HINT: &str =
    "write it as in `Every weekday at 08:00 Europe/Berlin`, `Every 15 minutes` or ``On schedule `0 14 * * *` ``";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Schedule {
    /// At each multiple of this many milliseconds since 1970.
    Interval(u64),
    Cron {
        pattern: String,
        zone: String,
    },
}

type Read<T> = Result<T, Box<Diagnostic>>;

impl Schedule {
    /// `text` starts with `Every` or `On schedule`.
    pub fn read(text: &str) -> Read<Self> {
        let (text, zone) = without_zone(text)?;
        let pattern = match (strip_any(text, &["on schedule"]), strip_any(text, &["every"])) {
            (Some(pattern), _) => pattern.trim_matches(['`', '"', ':', ' ']).to_owned(),
            (_, rest) => {
                let rest = rest.unwrap_or(text).to_lowercase();
                match (period(&rest), english(&rest)) {
                    (_, Some(pattern)) => pattern,
                    (Some(interval @ 1_000..), _) if zone == "UTC" || interval < DAY_MS => {
                        return Ok(Self::Interval(interval));
                    }
                    _ => return fault("this schedule cannot be read", HINT),
                }
            }
        };
        if let Err(error) = cron(&pattern) {
            return fault(format!("`{pattern}` is not a cron pattern: {error}"), HINT);
        }
        let schedule = Self::Cron { pattern, zone: zone.to_owned() };
        schedule.after(Timestamp::UNIX_EPOCH).map_or_else(|| fault("that day never comes", HINT), |_| Ok(schedule))
    }

    /// Its first time after `time`. A time of day that the clocks skip or repeat still comes once.
    pub fn after(&self, time: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Interval(interval) => {
                let interval = i64::try_from(*interval).ok()?;
                Timestamp::from_millisecond((time.as_millisecond() / interval + 1).checked_mul(interval)?).ok()
            }
            Self::Cron { pattern, zone } => {
                let time = Timestamp::from_second(time.as_second()).ok()?.to_zoned_datetime(TimeZone::get(zone).ok()?);
                Some(cron(pattern).ok()?.find_next_occurrence(&time, false).ok()?.timestamp())
            }
        }
    }
}

fn cron(pattern: &str) -> Result<Cron, croner::CronError> {
    CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build().parse(pattern)
}

fn without_zone(text: &str) -> Read<(&str, &str)> {
    let (rest, last) = text.rsplit_once(' ').unwrap_or((text, ""));
    let name = last.trim_matches(['(', ')']);
    let is_abbreviation =
        name.len() <= 4 && name.ends_with('T') && name.chars().all(|c| c.is_ascii_uppercase()) && name != "SAT";
    if !(name.starts_with(char::is_alphabetic) && name.contains('/')
        || name.eq_ignore_ascii_case("utc")
        || is_abbreviation)
    {
        return Ok((text, "UTC"));
    }
    // `EST` is a zone too, but one with no summer time.
    if is_abbreviation && name != "GMT" || TimeZone::get(name).is_err() {
        return fault(format!("`{}` is not a time zone", clip(name, 60)), "name a city's, as in `America/New_York`");
    }
    Ok((rest.strip_suffix(" in").unwrap_or(rest).trim_end_matches([',', ' ']), name))
}

/// The cron pattern for `monday and friday at 9am` or `month on the 1st at 08:30`. With no time, it is midnight.
fn english(text: &str) -> Option<String> {
    let (days, times) = text.split_once(" at ").unwrap_or((text, "0:00"));
    let words = |text| str::split(text, [',', ' ']).filter(|word| !["", "and", "on", "the"].contains(word));
    let (dates, weekdays) = match &words(days).collect::<Vec<_>>()[..] {
        ["day"] => ("*".to_owned(), "*".to_owned()),
        ["morning" | "afternoon" | "evening" | "night"] if days != text => ("*".to_owned(), "*".to_owned()),
        ["weekday"] => ("*".to_owned(), "1-5".to_owned()),
        ["week"] => ("*".to_owned(), "1".to_owned()),
        ["month"] => ("1".to_owned(), "*".to_owned()),
        ["month", "last", "day"] => ("L".to_owned(), "*".to_owned()),
        ["month", dates @ ..] => {
            let number = |date: &&str| {
                date.trim_end_matches(char::is_alphabetic).parse::<u8>().ok().map(|date| date.to_string())
            };
            (dates.iter().map(number).collect::<Option<Vec<_>>>()?.join(","), "*".to_owned())
        }
        ["week", names @ ..] | names => {
            let number = |name: &&str| {
                DAYS.iter().position(|day| name.len() >= 3 && day.starts_with(name.trim_end_matches('s')))
            };
            (
                "*".to_owned(),
                names.iter().map(|name| Some(number(name)?.to_string())).collect::<Option<Vec<_>>>()?.join(","),
            )
        }
    };
    let times = times.replace(" am", "am").replace(" pm", "pm");
    let times: Vec<(u8, u8)> = words(&times).map(time_of_day).collect::<Option<_>>()?;
    let minute =
        times.first().map(|(_, minute)| minute).filter(|first| times.iter().all(|(_, minute)| minute == *first))?;
    // "Every evening at 8" is not eight in the morning.
    let is_late = ["afternoon", "evening", "night"].contains(&days);
    let hours = times.iter().map(|(hour, _)| {
        (!is_late || *hour > 12 - u8::from(days == "afternoon") || *hour == 0 || text.contains("am"))
            .then(|| hour.to_string())
    });
    Some(format!("{minute} {} {dates} * {weekdays}", hours.collect::<Option<Vec<_>>>()?.join(",")))
}

fn time_of_day(text: &str) -> Option<(u8, u8)> {
    let text = match text {
        "noon" => "12:00",
        "midnight" => "0:00",
        _ => text,
    };
    let half = [("am", 0), ("pm", 12)].into_iter().find_map(|(mark, offset)| Some((text.strip_suffix(mark)?, offset)));
    let clock = half.map_or(text, |(clock, _)| clock);
    let (hour, minute) = clock.split_once(':').unwrap_or((clock, "0"));
    let (hour, minute): (u8, u8) = (hour.parse().ok()?, minute.parse().ok()?);
    let hour = half.map_or(Some(hour), |(_, offset)| (1..=12).contains(&hour).then(|| hour % 12 + offset))?;
    (hour < 24 && minute < 60).then_some((hour, minute))
}
