//! The spill folder, and the checkpoint in it from which a search can go on.
//!
//! A checkpoint is replaced in one step, after the markings that it counts have reached the disk.
//! Whatever was appended later is cut off on resuming.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::files::PARTS;
use crate::diagnostic::Diagnostic;
use crate::engine::{Engine, Tally};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Spill, Stop};
use crate::setting::Sentence;

const CHECKPOINT: &str = "occurra-checkpoint.json";
const LOCK: &str = "occurra-lock";
const DATA: &str = "occurra-markings-";

/// A search that has just been killed holds its lock until its last write has reached the disk.
const LOCK_TRIES: u32 = 200;
const LOCK_PAUSE: Duration = Duration::from_millis(50);

/// Packing and hashing may differ between any two builds.
const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("OCCURRA_BUILD"));

#[derive(Serialize, Deserialize)]
struct Checkpoint<P = Progress> {
    version: String,
    model: String,
    fingerprint: u64,
    progress: Option<P>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Progress {
    pub packing: Vec<u32>,
    pub generation: u32,
    pub lengths: Vec<u64>,
    pub cursors: Vec<u64>,
    pub tally: Tally,
}

pub(super) struct Folder {
    pub path: PathBuf,
    model: String,
    fingerprint: u64,
    _lock: File,
}

/// Of what decides the graph, so that a model may be moved or laid out anew.
fn fingerprint(engine: &dyn Engine) -> u64 {
    let (mut hasher, net) = (DefaultHasher::new(), engine.net());
    net.transitions.iter().for_each(|transition| transition.name.hash(&mut hasher));
    if let Some(ground) = engine.ground() {
        ground.initial().hash(&mut hasher);
        for transition in 0..ground.transition_count() {
            let arcs = ground.arcs(transition);
            (arcs.inputs, arcs.outputs, arcs.inhibitors, arcs.resets).hash(&mut hasher);
            (ground.origin(transition), ground.priority(transition)).hash(&mut hasher);
        }
    }
    hasher.finish()
}

pub(in crate::explore) fn failure(folder: &Path, error: &io::Error) -> Error {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let message = Diagnostic::error(format!("cannot spill: {error}")).located(folder.display());
    match error.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => Error::new(
            ErrorKind::Stopped(Stop::Disk),
            message.advice(Sentence::new("make room, and go on with {}", ["resume"])),
        ),
        _ => message.into(),
    }
}

/// The checkpoint in a folder. Its progress is not read yet, since another build may have written it.
fn load(folder: &Path) -> io::Result<Option<Checkpoint<Value>>> {
    match fs::read(folder.join(CHECKPOINT)) {
        Ok(bytes) => Ok(serde_json::from_slice(&bytes)?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// The warning for a search that is to resume from a folder with no unfinished search in it.
pub(crate) fn nothing_to_resume(
    spill: &Spill,
    limits: &crate::limits::Limits,
) -> Option<Diagnostic> {
    let is_empty = |saved: Option<Checkpoint<_>>| saved.is_none_or(|it| it.progress.is_none());
    let has_nothing = || match &limits.cluster {
        Some(link) => !crate::explore::cluster::has_checkpoint(spill, link),
        None => load(&spill.folder).is_ok_and(is_empty),
    };
    (spill.resume && has_nothing()).then(|| {
        let message = "{} finds nothing to resume in this folder, so the search starts afresh";
        Diagnostic::warning_on(Sentence::new(message, ["resume"])).located(spill.folder.display())
    })
}

impl Folder {
    /// Takes the folder for this search. Gives the progress to resume from, if there is any.
    pub fn open(spill: &Spill, engine: &dyn Engine) -> Result<(Self, Option<Progress>)> {
        let path = spill.folder.clone();
        let lock = fs::create_dir_all(&path).and_then(|()| File::create(path.join(LOCK)));
        let lock = lock.map_err(|error| failure(&path, &error))?;
        let busy = (0..LOCK_TRIES).all(|_| {
            let taken = matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
            std::thread::sleep(LOCK_PAUSE * u32::from(taken));
            taken
        });
        let folder = Self {
            path,
            model: engine.net().file.to_string(),
            fingerprint: fingerprint(engine),
            _lock: lock,
        };
        if busy {
            return Err(folder.refusal("another search is using this folder".into()));
        }
        let saved = load(&folder.path).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => folder.damaged(),
            _ => failure(&folder.path, &error),
        });
        let progress = match saved? {
            Some(saved) if spill.resume && saved.progress.is_some() => Some(folder.accept(saved)?),
            Some(Checkpoint { model, progress: Some(_), .. }) => {
                let refusal =
                    folder.refusal(format!("this folder holds an unfinished search of {model}"));
                return Err(
                    refusal.advice(Sentence::new("go on with {}, or empty the folder", ["resume"]))
                );
            }
            _ => None,
        };
        if progress.is_none() {
            folder.save(None)?;
        }
        folder.remove_files(progress.as_ref().map(|progress| progress.generation))?;
        Ok((folder, progress))
    }

    fn accept(&self, saved: Checkpoint<Value>) -> Result<Progress> {
        let is_sound = |Progress { lengths, cursors, .. }: &Progress| {
            lengths.len() == PARTS
                && cursors.len() == PARTS
                && cursors.iter().zip(lengths).all(|(at, end)| at <= end)
        };
        if saved.version != BUILD {
            let message = format!("the checkpoint was written by version {}", saved.version);
            Err(self.refusal(message).note(format!("this is another build: {BUILD}")))
        } else if saved.fingerprint != self.fingerprint {
            Err(self.refusal(format!("the checkpoint is of another model: {}", saved.model)))
        } else {
            let progress = saved.progress.and_then(|saved| serde_json::from_value(saved).ok());
            progress.filter(is_sound).ok_or_else(|| self.damaged())
        }
    }

    pub fn save(&self, progress: Option<Progress>) -> Result<()> {
        let (version, model) = (BUILD.to_owned(), self.model.clone());
        let checkpoint = Checkpoint { version, model, fingerprint: self.fingerprint, progress };
        let write = || -> io::Result<()> {
            let mut draft = tempfile::NamedTempFile::with_prefix_in(DATA, &self.path)?;
            draft.write_all(&serde_json::to_vec(&checkpoint)?)?;
            draft.as_file().sync_data()?;
            draft.persist(self.path.join(CHECKPOINT))?;
            Ok(())
        };
        write().map_err(|error| failure(&self.path, &error))
    }

    pub fn file(&self, generation: u32, name: &str) -> PathBuf {
        self.path.join(format!("{DATA}{generation}-{name}"))
    }

    /// Removes our files of markings, except those of one generation.
    pub fn remove_files(&self, keep: Option<u32>) -> Result<()> {
        let kept = keep.map(|generation| format!("{DATA}{generation}-"));
        let remove = || {
            for entry in fs::read_dir(&self.path)? {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().into_owned();
                if name.starts_with(DATA)
                    && !kept.as_ref().is_some_and(|kept| name.starts_with(kept))
                {
                    fs::remove_file(entry.path())?;
                }
            }
            Ok(())
        };
        remove().map_err(|error| failure(&self.path, &error))
    }

    pub fn damaged(&self) -> Error {
        self.refusal("the checkpoint is damaged".into()).note("empty the folder to start again")
    }

    fn refusal(&self, message: String) -> Error {
        Diagnostic::error(message).located(self.path.display()).into()
    }
}
