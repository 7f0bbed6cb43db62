//! Puts the events of each case in the order of their timestamps, however those are spelt.

use chrono::format::{Item, Parsed, StrftimeItems, parse_and_remainder};

use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::limits::Limits;

/// The orders of a date's parts, with `-` for any separator. A whole column has one of them.
const DATES: [&[&str]; 3] = [
    &["%Y-%m-%d", "%d-%B-%Y", "%B-%d-%Y", "%Y%m%d"],
    &["%d-%m-%Y", "%d-%m-%y", "%d-%b-%y"],
    &["%m-%d-%Y", "%m-%d-%y"],
];

const TIMES: [&str; 7] =
    ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H.%M.%S%.f", "%H.%M", "%H%M%S%.f"];

/// Seconds, and their fraction in nanoseconds.
type Instant = (i64, u32);

/// Sorts each list of events, which are indices into `stamps`. Those have a line and a text each,
/// unless there are none. Events at the same time keep their order.
pub(super) fn sort(
    cases: &mut [Vec<usize>],
    stamps: &[(usize, String)],
    file: &str,
    limits: &Limits,
) -> Result<()> {
    let error = |event: usize, what: &str| {
        let (line, text) = &stamps[event];
        let error = Diagnostic::error(format!("`{text}` {what}")).at_line(file, *line, None);
        error.note("timestamps such as 2010-12-30 14:32:00+01:00 are always understood")
    };
    let (times, mut pacer) = (items(&TIMES), limits.pacer());
    let (mut found, mut furthest) = (None::<Vec<Vec<usize>>>, 0);
    for dates in DATES.map(items).iter().filter(|_| !stamps.is_empty()) {
        let mut instants = Vec::new();
        for (_, text) in stamps {
            pacer.spend(4)?;
            let Some(instant) = number(text).or_else(|| instant(text, dates, &times)) else {
                break;
            };
            instants.push(instant);
        }
        furthest = furthest.max(instants.len());
        if instants.len() < stamps.len() {
            continue;
        }
        let mut sorted = cases.to_vec();
        sorted.iter_mut().for_each(|events| events.sort_by_key(|&event| instants[event]));
        let mut pairs = found.iter().flatten().flatten().zip(sorted.iter().flatten());
        if let Some((&event, _)) = pairs.find(|(one, other)| one != other) {
            let what = "may have the day or the month first, and the order of events depends on it";
            return Err(error(event, what).into());
        }
        found = Some(sorted);
    }
    match found {
        Some(mut sorted) => cases.swap_with_slice(&mut sorted),
        None if stamps.is_empty() => {}
        None => Err(error(furthest, "is no timestamp, or is spelt unlike those before it"))?,
    }
    Ok(())
}

fn items(formats: &[&'static str]) -> Vec<Vec<Item<'static>>> {
    formats.iter().map(|format| StrftimeItems::new(format).collect()).collect()
}

pub(super) fn is_date(text: &str) -> bool {
    number(text).is_none()
        && DATES.iter().any(|dates| instant(text, &items(dates), &items(&TIMES)).is_some())
}

/// A count of steps, of seconds since 1970, or of a spreadsheet's days.
fn number(text: &str) -> Option<Instant> {
    let whole = text.parse().ok().map(|whole| (whole, 0));
    whole.or_else(|| {
        let number = text.replace(',', ".").parse::<f64>().ok().filter(|it| it.is_finite())?;
        Some((number.floor() as i64, ((number - number.floor()) * 1e9) as u32))
    })
}

fn instant(text: &str, dates: &[Vec<Item<'_>>], times: &[Vec<Item<'_>>]) -> Option<Instant> {
    let first = |text: &str, formats: &[Vec<Item<'_>>], fits: &dyn Fn(&Parsed, &str) -> bool| {
        formats.iter().find_map(|items| {
            let mut parsed = Parsed::new();
            let rest = parse_and_remainder(&mut parsed, text, items.iter()).ok()?;
            fits(&parsed, rest).then(|| (parsed, text.len() - rest.len()))
        })
    };
    let text = text.replace(", ", " ").replace(',', ".").replace('\u{202f}', " ");
    let has_year = |date: &Parsed, rest: &str| {
        date.year().is_none_or(|year| year >= 1000)
            && !rest.starts_with(|c: char| c.is_ascii_digit())
    };
    let (date, length) =
        first(&text.replace(['/', '.', ' '], "-"), dates, &has_year).or_else(|| {
            // A time of day alone orders the events of one day.
            let mut date = Parsed::new();
            date.set_year(1970)
                .and(date.set_ordinal(1))
                .ok()
                .filter(|_| text.get(..3).is_some_and(|it| it.contains(':')))?;
            Some((date, 0))
        })?;
    let (date, rest) =
        (date.to_naive_date().ok()?, text[length..].trim_start_matches([' ', 'T', ':', '_']));
    let (time, zone) = match first(rest, times, &|_, _| true) {
        Some((time, length)) => (time.to_naive_time().ok()?, rest[length..].trim()),
        None => (chrono::NaiveTime::MIN, rest),
    };
    let mut offset = Parsed::new();
    let zone = zone.trim_start_matches("UTC").trim_start_matches("GMT");
    if !zone.is_empty() {
        chrono::format::parse(&mut offset, zone, StrftimeItems::new("%#z")).ok()?;
    }
    let local = date.and_time(time).and_utc();
    Some((
        local.timestamp() - i64::from(offset.offset().unwrap_or(0)),
        local.timestamp_subsec_nanos(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(stamps: &[&str]) -> Result<Vec<usize>, String> {
        let stamps = Vec::from_iter(stamps.iter().map(|&text| (1, text.to_owned())));
        let mut cases = [Vec::from_iter(0..stamps.len())];
        sort(&mut cases, &stamps, "log", &Limits::default()).map_err(|error| error.to_string())?;
        Ok(cases[0].clone())
    }

    #[test]
    fn every_spelling_of_dates_gives_the_order_in_time() {
        for later_first in [
            ["2011-01-02T09:00:00.000+01:00", "2010-12-30T14:32:00Z"],
            ["2010-12-30 09:00:00-05:00", "2010-12-30 13:00:00+0100"],
            ["2010/12/30 14:32:00.5", "2010/12/30 14:32:00"],
            ["2010-12-30 14:32:00,25 UTC", "2010-12-30 14:32:00,125 UTC"],
            ["02-01-2011:09.00", "30-12-2010:14.32"],
            ["2.1.2011 9:00", "30.12.2010 14:32"],
            ["02/01/11 09:00", "30/12/10 14:32"],
            ["12/30/2010 1:00 PM", "12/30/2010 11:00 AM"],
            ["1/2/2011, 9:00:00 AM", "12/30/2010, 2:32:00 PM"],
            ["02 Jan 2011 09:00", "30 Dec 2010 14:32"],
            ["January 2, 2011", "December 30, 2010"],
            ["20110102T090000Z", "20101230T143200Z"],
            ["1293955200", "999999999"],
            ["40545,375", "40542,6"],
            ["10:00:00", "9:30:00"],
        ] {
            assert_eq!(order(&later_first), Ok(vec![1, 0]), "{later_first:?}");
        }
    }

    #[test]
    fn a_doubt_is_an_error_only_if_the_order_depends_on_it() {
        assert_eq!(order(&["01/03/2011", "01/02/2011", "01/02/2011"]), Ok(vec![1, 2, 0]));
        assert!(order(&["01/02/2011", "02/01/2011"]).unwrap_err().contains("day or the month"));
        assert!(order(&["2011-01-02", "soon"]).unwrap_err().contains("`soon` is no timestamp"));
    }
}
