//! The markings on disk: files that are only appended to and read in order.
//!
//! A record is a packed marking and the binding that reached it, in little-endian bytes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::candidates::CandidateTable;
use super::checkpoint::Folder;
use crate::engine::{BindingId, Word};
use crate::error::{Error, Result};
use crate::limits::Limits;

/// The files of each kind. A marking's hash tells its file.
pub(super) const PARTS: usize = 64;

const WRITE_BYTES: usize = 16 << 10;
const READ_BYTES: usize = 256 << 10;

/// The share of the memory limit that settling may take.
const SETTLING_SHARE: u64 = 4;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Each marking that is known to be new, once.
    Found,
    /// Successors that may have been found before.
    Candidate,
}

#[derive(Default)]
pub(super) struct Records {
    pub words: Vec<Word>,
    pub reached_by: Vec<BindingId>,
    bytes: Vec<u8>,
}

struct Log {
    file: File,
    records: u64,
}

pub(super) struct Files {
    folder: PathBuf,
    generation: u32,
    width: usize,
    logs: [Vec<Mutex<Log>>; 2],
}

/// The filter takes a hash's lowest 24 bits and its highest.
fn part_of(hash: u64) -> usize {
    (hash >> 24) as usize % PARTS
}

impl Files {
    /// Opens the files of a generation, and cuts the found ones back to `lengths`.
    pub fn open(folder: &Folder, generation: u32, width: usize, lengths: &[u64]) -> Result<Self> {
        let mut files =
            Self { folder: folder.path.clone(), generation, width, logs: Default::default() };
        for (kind, name) in [(Kind::Found, "found"), (Kind::Candidate, "candidates")] {
            for (part, &found) in lengths.iter().enumerate() {
                let records = if let Kind::Found = kind { found } else { 0 };
                let bytes = records.saturating_mul(files.record_bytes() as u64);
                let path = folder.file(generation, &format!("{name}-{part}"));
                let file =
                    File::options().read(true).write(true).create(true).truncate(false).open(path);
                let file = file.map_err(|error| files.failure(error))?;
                if file.metadata().map_err(|error| files.failure(error))?.len() < bytes {
                    return Err(folder.damaged());
                }
                file.set_len(bytes).map_err(|error| files.failure(error))?;
                files.logs[kind as usize].push(Mutex::new(Log { file, records }));
            }
        }
        Ok(files)
    }

    pub fn generation(&self) -> u32 {
        self.generation
    }

    fn record_bytes(&self) -> usize {
        self.width * size_of::<Word>() + size_of::<BindingId>()
    }

    fn log(&self, kind: Kind, part: usize) -> MutexGuard<'_, Log> {
        self.logs[kind as usize][part].lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn failure(&self, error: io::Error) -> Error {
        super::checkpoint::failure(&self.folder, &error)
    }

    pub fn length(&self, kind: Kind, part: usize) -> u64 {
        self.log(kind, part).records
    }

    /// Of the files of found markings.
    pub fn lengths(&self) -> Vec<u64> {
        (0..PARTS).map(|part| self.length(Kind::Found, part)).collect()
    }

    pub fn total(&self, kind: Kind) -> u64 {
        (0..PARTS).map(|part| self.length(kind, part)).sum()
    }

    pub fn read(
        &self,
        kind: Kind,
        part: usize,
        range: Range<u64>,
        records: &mut Records,
    ) -> Result<()> {
        let (size, Records { words, reached_by, bytes }) = (self.record_bytes(), records);
        words.clear();
        reached_by.clear();
        let step = READ_BYTES.div_ceil(size);
        for from in range.clone().step_by(step) {
            bytes.resize(step.min((range.end - from) as usize) * size, 0);
            let file = &mut self.log(kind, part).file;
            let read =
                file.seek(SeekFrom::Start(from * size as u64)).and_then(|_| file.read_exact(bytes));
            read.map_err(|error| self.failure(error))?;
            decode(bytes, self.width, words, reached_by);
        }
        Ok(())
    }

    fn append(&self, kind: Kind, part: usize, bytes: &mut Vec<u8>) -> Result<()> {
        let (size, mut log) = (self.record_bytes(), self.log(kind, part));
        let end = SeekFrom::Start(log.records * size as u64);
        log.file
            .seek(end)
            .and_then(|_| log.file.write_all(bytes))
            .map_err(|error| self.failure(error))?;
        log.records += (bytes.len() / size) as u64;
        bytes.clear();
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        let sync = |part| self.log(Kind::Found, part).file.sync_data();
        (0..PARTS).into_par_iter().try_for_each(sync).map_err(|error| self.failure(error))
    }

    /// Adds the candidates that are new to the found ones, and forgets the rest.
    pub fn settle(&self, limits: &Limits) -> Result<()> {
        let threads = rayon::current_num_threads().min(PARTS);
        let bytes = limits.memory / SETTLING_SHARE / threads as u64;
        (0..threads).into_par_iter().try_for_each(|thread| {
            let (mut candidates, mut records) =
                (CandidateTable::new(self.width, bytes)?, Records::default());
            let mut parts = (thread..PARTS).step_by(threads);
            parts.try_for_each(|part| self.settle_part(part, &mut candidates, &mut records, limits))
        })
    }

    fn settle_part(
        &self,
        part: usize,
        candidates: &mut CandidateTable,
        records: &mut Records,
        limits: &Limits,
    ) -> Result<()> {
        let step = READ_BYTES.div_ceil(self.record_bytes()) as u64;
        let (mut from, length) = (0, self.length(Kind::Candidate, part));
        while from < length {
            candidates.clear(length - from);
            while from < length && candidates.room() > 0 {
                let to = length.min(from + step.min(candidates.room() as u64));
                self.read(Kind::Candidate, part, from..to, records)?;
                candidates.add(&records.words, &records.reached_by);
                from = to;
            }
            // Backwards, since a duplicate is most often of a recent marking.
            let mut end = self.length(Kind::Found, part);
            while end > 0 && !candidates.all_struck() {
                limits.check_time()?;
                self.read(Kind::Found, part, end.saturating_sub(step)..end, records)?;
                candidates.strike(&records.words);
                end = end.saturating_sub(step);
            }
            let mut bytes = Vec::new();
            for (marking, binding) in candidates.left() {
                encode(marking, binding, &mut bytes);
                if bytes.len() >= READ_BYTES {
                    self.append(Kind::Found, part, &mut bytes)?;
                }
            }
            self.append(Kind::Found, part, &mut bytes)?;
        }
        // The file keeps its blocks, which the next records write over.
        self.log(Kind::Candidate, part).records = 0;
        Ok(())
    }
}

#[inline]
fn encode(marking: &[Word], binding: BindingId, bytes: &mut Vec<u8>) {
    marking.iter().for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
    bytes.extend_from_slice(&binding.0.to_le_bytes());
}

fn decode(bytes: &[u8], width: usize, words: &mut Vec<Word>, reached_by: &mut Vec<BindingId>) {
    let marking_bytes = width * size_of::<Word>();
    let records = bytes.chunks_exact(marking_bytes + size_of::<BindingId>());
    let binding = |record: &[u8]| u32::from_le_bytes(record[marking_bytes..].as_chunks().0[0]);
    reached_by.extend(records.clone().map(|record| BindingId(binding(record))));
    let start = words.len();
    words.resize(start + records.len() * width, 0);
    // By columns, since most markings are a word or two, too short for a loop of their own.
    for column in 0..width {
        for (marking, record) in words[start..].chunks_exact_mut(width).zip(records.clone()) {
            marking[column] = Word::from_le_bytes(record.as_chunks().0[column]);
        }
    }
}

/// One thread's records on their way to the files.
pub(super) struct Outbox {
    buffers: [Vec<Vec<u8>>; 2],
}

impl Outbox {
    pub fn new() -> Self {
        Self { buffers: [(); 2].map(|()| vec![Vec::new(); PARTS]) }
    }

    #[inline]
    pub fn push(
        &mut self,
        files: &Files,
        kind: Kind,
        hash: u64,
        marking: &[Word],
        binding: BindingId,
    ) -> Result<()> {
        let buffer = &mut self.buffers[kind as usize][part_of(hash)];
        encode(marking, binding, buffer);
        if buffer.len() < WRITE_BYTES { Ok(()) } else { files.append(kind, part_of(hash), buffer) }
    }

    pub fn flush(&mut self, files: &Files) -> Result<()> {
        for kind in [Kind::Found, Kind::Candidate] {
            let buffers = self.buffers[kind as usize].iter_mut().enumerate();
            let mut filled = buffers.filter(|(_, buffer)| !buffer.is_empty());
            filled.try_for_each(|(part, buffer)| files.append(kind, part, buffer))?;
        }
        Ok(())
    }
}
