//! The markings on disk: files that are only appended to and read in order.
//!
//! A record is a packed marking and the binding that reached it, in little-endian bytes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rayon::prelude::*;

use super::checkpoint::Folder;
use crate::engine::{BindingId, Word};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::store::hash;

/// The files of each kind. A marking's hash tells its file.
pub(super) const PARTS: usize = 64;

const WRITE_BYTES: usize = 16 << 10;
const READ_BYTES: usize = 256 << 10;

/// The share of the memory limit that settling may take, and its bytes per record beyond the words.
const SETTLING_SHARE: u64 = 6;
const SETTLING_BYTES: usize = 20;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Each marking that is known to be new, once.
    Found,
    /// Successors that may have been found before.
    Doubtful,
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
        for (kind, name) in [(Kind::Found, "found"), (Kind::Doubtful, "doubtful")] {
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
            for record in bytes.chunks_exact(size) {
                let (marking, binding) = record.as_chunks();
                words.extend(marking.iter().map(|&word| Word::from_le_bytes(word)));
                reached_by.push(BindingId(u32::from_le_bytes(binding.as_chunks().0[0])));
            }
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

    /// Adds the doubtful markings that are new to the found ones, and forgets the rest.
    pub fn settle(&self, limits: &Limits) -> Result<()> {
        let room = limits.memory / SETTLING_SHARE / rayon::current_num_threads() as u64;
        let step =
            (room / (self.record_bytes() + SETTLING_BYTES) as u64).clamp(1024, u32::MAX.into());
        (0..PARTS).into_par_iter().try_for_each_init(Default::default, |(doubtful, found), part| {
            let length = self.length(Kind::Doubtful, part);
            for from in (0..length).step_by(step as usize) {
                self.read(Kind::Doubtful, part, from..length.min(from + step), doubtful)?;
                self.keep_new(part, doubtful, found, limits)?;
            }
            // The file keeps its blocks, which the next records write over.
            self.log(Kind::Doubtful, part).records = 0;
            Ok(())
        })
    }

    fn keep_new(
        &self,
        part: usize,
        doubtful: &Records,
        found: &mut Records,
        limits: &Limits,
    ) -> Result<()> {
        let marking = |at: u32| &doubtful.words[at as usize * self.width..][..self.width];
        // The markings of one file agree in some bits of their hash, which are turned out of the way.
        let key = |marking: &[Word]| hash(marking).rotate_right(30);
        let same = |a: &[Word], b: &[Word]| a.iter().zip(b).all(|(a, b)| a == b);
        let mut open = HashTable::with_capacity(doubtful.reached_by.len());
        for at in 0..doubtful.reached_by.len() as u32 {
            let is_it = |&other: &u32| same(marking(other), marking(at));
            if let Entry::Vacant(entry) =
                open.entry(key(marking(at)), is_it, |&at| key(marking(at)))
            {
                entry.insert(at);
            }
        }
        // Backwards, since a duplicate is most often of a recent marking.
        let (length, step) =
            (self.length(Kind::Found, part), READ_BYTES.div_ceil(self.record_bytes()) as u64);
        let mut end = length;
        while end > 0 && !open.is_empty() {
            limits.check_time()?;
            self.read(Kind::Found, part, end.saturating_sub(step)..end, found)?;
            end = end.saturating_sub(step);
            for old in found.words.chunks_exact(self.width) {
                if let Ok(entry) = open.find_entry(key(old), |&at| same(marking(at), old)) {
                    entry.remove();
                }
            }
        }
        let mut bytes = Vec::new();
        for at in open {
            encode(marking(at), doubtful.reached_by[at as usize], &mut bytes);
            if bytes.len() >= READ_BYTES {
                self.append(Kind::Found, part, &mut bytes)?;
            }
        }
        self.append(Kind::Found, part, &mut bytes)
    }
}

#[inline]
fn encode(marking: &[Word], binding: BindingId, bytes: &mut Vec<u8>) {
    marking.iter().for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
    bytes.extend_from_slice(&binding.0.to_le_bytes());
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
        for kind in [Kind::Found, Kind::Doubtful] {
            let buffers = self.buffers[kind as usize].iter_mut().enumerate();
            let mut filled = buffers.filter(|(_, buffer)| !buffer.is_empty());
            filled.try_for_each(|(part, buffer)| files.append(kind, part, buffer))?;
        }
        Ok(())
    }
}
