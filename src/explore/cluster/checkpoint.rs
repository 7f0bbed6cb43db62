//! A file for each process with its markings and its frontier, from which all can go on.
//!
//! All write between the same two turns, when no marking is under way. A generation counts once
//! every process has it, and only then is the one before it removed.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ClusterSet;
use super::status::Findings;
use crate::cluster::{Agreement, Link, Parcel, decode, encode};
use crate::diagnostic::Diagnostic;
use crate::engine::{BindingId, Tally, Word};
use crate::error::{Error, Result};
use crate::explore::memory::Arrival;
use crate::explore::spill::failure;
use crate::explore::visited::VisitedSet;
use crate::limits::Spill;
use crate::setting::Sentence;

/// The search runs at least this long between checkpoints, and this many times as long as one takes.
const LEAST_TIME: Duration = Duration::from_secs(1);
const SPACING: u32 = 6;

#[derive(Serialize, Deserialize)]
struct Head {
    packing: Option<Vec<u32>>,
    arcs: u64,
    dead_markings: u64,
    findings: Findings,
}

/// A checkpoint whose head has been read.
pub(super) struct Saved {
    pub packing: Option<Vec<u32>>,
    head: Head,
    file: BufReader<File>,
}

pub(super) struct Checkpoints {
    folder: PathBuf,
    /// The start of the names of this process's files.
    prefix: String,
    resumes: bool,
    generation: u64,
    due: Instant,
}

fn write_item(out: &mut impl Write, item: &impl Serialize) -> io::Result<()> {
    let bytes = encode(item);
    out.write_all(&(bytes.len() as u64).to_le_bytes()).and_then(|()| out.write_all(&bytes))
}

/// Whether this process has written a checkpoint.
pub(in crate::explore) fn has_checkpoint(spill: &Spill, link: &Link) -> bool {
    let suffixes = Checkpoints::open(spill, link).and_then(|it| it.suffixes());
    suffixes.is_ok_and(|all| all.iter().any(|suffix| suffix.parse::<u64>().is_ok()))
}

impl Checkpoints {
    pub fn open(spill: &Spill, link: &Link) -> Result<Self> {
        let (folder, prefix) = (spill.folder.clone(), format!("occurra-rank-{}-", link.rank()));
        fs::create_dir_all(&folder).map_err(|error| failure(&folder, &error))?;
        Ok(Self {
            folder,
            prefix,
            resumes: spill.resume,
            generation: 0,
            due: Instant::now() + LEAST_TIME,
        })
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    fn path(&self, generation: u64) -> PathBuf {
        self.folder.join(format!("{}{generation}", self.prefix))
    }

    fn refusal(&self, message: &str) -> Error {
        Diagnostic::error(message).located(self.folder.display()).into()
    }

    /// What follows the prefix in the name of each of this process's files.
    fn suffixes(&self) -> Result<Vec<String>> {
        let entries = fs::read_dir(&self.folder).map_err(|error| failure(&self.folder, &error))?;
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.filter_map(|name| name.strip_prefix(&self.prefix).map(str::to_owned)).collect())
    }

    fn read_item<T: DeserializeOwned>(&self, file: &mut impl Read) -> Result<T> {
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        let read = file
            .read_exact(&mut length)
            .and_then(|()| file.take(u64::from_le_bytes(length)).read_to_end(&mut bytes));
        let damaged =
            || self.refusal("the checkpoint is damaged").note("empty the folder to start again");
        read.ok().and_then(|_| decode(&bytes).ok()).ok_or_else(damaged)
    }

    /// The last checkpoint that every process has, if the search is to resume.
    pub fn last_of_all(&mut self, link: &Link) -> Result<Option<Saved>> {
        let own: Vec<u64> = self.suffixes()?.iter().flat_map(|it| it.parse()).collect();
        let all = link.gather(&own)?;
        let shared =
            own.iter().copied().filter(|it| all.iter().all(|each| each.contains(it))).max();
        // Only the first generation can be missing somewhere without a file having been lost.
        if shared.is_none() && all.iter().flatten().any(|&generation| generation > 1) {
            return Err(self
                .refusal("some process lacks its checkpoint")
                .note("empty the folder to start again"));
        }
        let Some(generation) = shared else { return self.remove_all_but(None).map(|()| None) };
        if !self.resumes {
            let advice = Sentence::new("go on with {}, or empty the folder", ["resume"]);
            return Err(self.refusal("this folder holds an unfinished search").advice(advice));
        }
        let file =
            File::open(self.path(generation)).map_err(|error| failure(&self.folder, &error))?;
        let mut file = BufReader::new(file);
        let (agreement, size): ([[u8; 32]; 3], usize) = self.read_item(&mut file)?;
        let difference = link.agreement.difference(&Agreement::of_bytes(agreement));
        if let Some(difference) =
            difference.or((size != link.size()).then_some("another number of processes"))
        {
            return Err(self.refusal(&format!("the checkpoint was written with {difference}")));
        }
        let mut head: Head = self.read_item(&mut file)?;
        self.generation = generation;
        self.remove_all_but(Some(generation))?;
        Ok(Some(Saved { packing: head.packing.take(), head, file }))
    }

    pub fn remove_all_but(&self, kept: Option<u64>) -> Result<()> {
        let others =
            self.suffixes()?.into_iter().filter(|it| kept.is_none() || it.parse().ok() != kept);
        let remove = |suffix| fs::remove_file(self.folder.join(format!("{}{suffix}", self.prefix)));
        others.into_iter().try_for_each(remove).map_err(|error| failure(&self.folder, &error))
    }
}

impl ClusterSet<'_> {
    pub(super) fn checkpoint(&mut self) -> Result<()> {
        // A process that could not take in its parcels has lost markings.
        let is_sound = !self.link.gather(&self.pending.is_empty())?.contains(&false);
        let Some(mut checkpoints) = self.checkpoints.take_if(|_| is_sound) else { return Ok(()) };
        let started = Instant::now();
        checkpoints.generation += 1;
        self.write(&checkpoints).map_err(|error| {
            error.downcast::<Error>().unwrap_or_else(|error| failure(&checkpoints.folder, &error))
        })?;
        self.link.gather(&())?;
        checkpoints.remove_all_but(Some(checkpoints.generation))?;
        checkpoints.due = Instant::now() + LEAST_TIME.max(started.elapsed() * SPACING);
        self.checkpoints = Some(checkpoints);
        Ok(())
    }

    /// The frontier comes first, so that it is still new when it is read.
    fn write(&mut self, checkpoints: &Checkpoints) -> io::Result<()> {
        let draft = checkpoints.folder.join(format!("{}draft", checkpoints.prefix));
        let mut out = BufWriter::new(File::create(&draft)?);
        let (engine, tally, limits) =
            (self.own.engine().clone(), self.own.tally(), self.task.limits);
        write_item(&mut out, &(self.link.agreement.bytes(), self.link.size()))?;
        let (packing, findings) = (engine.packing().field_widths(), Findings::of(&*engine, &tally));
        write_item(
            &mut out,
            &Head { packing, arcs: tally.arcs, dead_markings: tally.dead_markings, findings },
        )?;
        let mut outbox = self.outbox();
        self.own.each_run(&mut |markings: &[Word], reached_by: Option<&[BindingId]>| {
            limits.check_time().map_err(|stop| io::Error::other(Error::from(stop)))?;
            for (at, marking) in markings.chunks_exact(engine.width()).enumerate() {
                outbox.post(0, marking, reached_by.map_or(BindingId(0), |it| it[at]), &[]);
            }
            let mut parcels = outbox.take().into_iter();
            parcels
                .try_for_each(|parcel| write_item(&mut out, &Some((reached_by.is_some(), parcel))))
        })?;
        write_item(&mut out, &None::<()>)?;
        out.into_inner()?.sync_data()?;
        fs::rename(draft, checkpoints.path(checkpoints.generation))
    }

    pub(super) fn restore(&mut self, Saved { head, mut file, .. }: Saved) -> Result<()> {
        let mut tally =
            Tally { arcs: head.arcs, dead_markings: head.dead_markings, ..Tally::default() };
        head.findings.add_to(&**self.own.engine(), &mut tally);
        self.own.add_tally(&tally);
        while let Some(checkpoints) = &self.checkpoints
            && let Some((is_open, parcel)) =
                checkpoints.read_item::<Option<(bool, Parcel)>>(&mut file)?
        {
            self.task.limits.check()?;
            self.receive(vec![parcel], if is_open { Arrival::Open } else { Arrival::Expanded })?;
        }
        // Those were the cells of an earlier process.
        self.dictionary = Default::default();
        Ok(())
    }
}
