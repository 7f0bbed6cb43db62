//! The keyword arguments of one call. Each is taken once, and one that is left over is an error.

use std::path::PathBuf;
use std::time::Duration;

use occurra::Document;
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

pub struct Keywords<'py> {
    pub py: Python<'py>,
    left: Bound<'py, PyDict>,
    known: Vec<&'static str>,
}

/// A path, or the name and the contents of a file that need not exist.
#[derive(FromPyObject)]
pub enum Source {
    Path(PathBuf),
    Text(PathBuf, String),
}

impl From<Source> for Document {
    fn from(source: Source) -> Self {
        match source {
            Source::Path(path) => Self::file(path),
            Source::Text(name, text) => Self::text(name, text),
        }
    }
}

pub fn invalid(name: &str, expected: &str) -> PyErr {
    PyValueError::new_err(format!("`{name}` must be {expected}"))
}

/// The meaning of a word.
pub fn chosen<T: Copy>(name: &str, word: &str, words: &[(&str, T)]) -> PyResult<T> {
    let found = words.iter().find(|it| it.0.eq_ignore_ascii_case(word));
    found.map(|it| it.1).ok_or_else(|| {
        let words = Vec::from_iter(words.iter().map(|it| it.0)).join(", ");
        invalid(name, &format!("one of {words}, not {word:?}"))
    })
}

/// An error names the keyword.
fn read<'py, T: FromPyObjectOwned<'py>>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<T> {
    value.extract::<T>().map_err(|error| {
        let (py, error): (_, PyErr) = (value.py(), error.into());
        let message = format!("`{name}` cannot be {value:?}: {}", error.value(py));
        match error.is_instance_of::<PyTypeError>(py) {
            true => PyTypeError::new_err(message),
            false => PyValueError::new_err(message),
        }
    })
}

impl<'py> Keywords<'py> {
    pub fn new(given: &Bound<'py, PyDict>) -> PyResult<Self> {
        Ok(Self { py: given.py(), left: given.copy()?, known: Vec::new() })
    }

    /// `None` is the same as no keyword.
    pub fn take(&mut self, name: &'static str) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.known.push(name);
        let value = self.left.call_method1("pop", (name, self.py.None()))?;
        Ok(Some(value).filter(|value| !value.is_none()))
    }

    pub fn get<T: FromPyObjectOwned<'py>>(&mut self, name: &'static str) -> PyResult<Option<T>> {
        self.take(name)?.map(|value| read(name, &value)).transpose()
    }

    pub fn require<T: FromPyObjectOwned<'py>>(&mut self, name: &'static str) -> PyResult<T> {
        self.get(name)?.ok_or_else(|| PyTypeError::new_err(format!("`{name}` is required")))
    }

    /// Replaces a default, if the keyword is given.
    pub fn set<T: FromPyObjectOwned<'py>>(
        &mut self,
        name: &'static str,
        field: &mut T,
    ) -> PyResult<()> {
        self.get(name)?.into_iter().for_each(|value| *field = value);
        Ok(())
    }

    pub fn flag(&mut self, name: &'static str) -> PyResult<bool> {
        Ok(self.get(name)?.unwrap_or(false))
    }

    pub fn positive(&mut self, name: &'static str) -> PyResult<Option<u64>> {
        match self.get(name)? {
            Some(0) => Err(invalid(name, "1 or more")),
            number => Ok(number),
        }
    }

    /// One value, or a list or tuple of them.
    pub fn some<T: FromPyObjectOwned<'py>>(
        &mut self,
        name: &'static str,
    ) -> PyResult<Option<Vec<T>>> {
        let all = |value: Bound<'py, PyAny>| {
            if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
                value.try_iter()?.map(|item| read(name, &item?)).collect()
            } else {
                Ok(vec![read(name, &value)?])
            }
        };
        self.take(name)?.map(all).transpose()
    }

    pub fn list<T: FromPyObjectOwned<'py>>(&mut self, name: &'static str) -> PyResult<Vec<T>> {
        Ok(self.some(name)?.unwrap_or_default())
    }

    /// The items of a mapping, in its order.
    pub fn pairs<T: FromPyObjectOwned<'py>>(
        &mut self,
        name: &'static str,
    ) -> PyResult<Vec<(String, T)>> {
        let Some(mapping) = self.get::<Bound<'py, pyo3::types::PyMapping>>(name)? else {
            return Ok(Vec::new());
        };
        let pair = |item: Bound<'py, PyAny>| {
            Ok((read(name, &item.get_item(0)?)?, read(name, &item.get_item(1)?)?))
        };
        mapping.items()?.iter().map(pair).collect()
    }

    pub fn choice<T: Copy>(
        &mut self,
        name: &'static str,
        words: &[(&str, T)],
    ) -> PyResult<Option<T>> {
        self.get::<String>(name)?.map(|word| chosen(name, &word, words)).transpose()
    }

    /// As [`choice`](Self::choice), where `True` is the first word and `False` is none.
    pub fn switch<T: Copy>(
        &mut self,
        name: &'static str,
        words: &[(&str, T)],
    ) -> PyResult<Option<T>> {
        let Some(value) = self.take(name)? else { return Ok(None) };
        match value.extract::<bool>() {
            Ok(is_on) => Ok(is_on.then(|| words[0].1)),
            Err(_) => chosen(name, &read::<String>(name, &value)?, words).map(Some),
        }
    }

    pub fn seconds(&mut self, name: &'static str) -> PyResult<Option<Duration>> {
        let seconds = self.get(name)?.map(Duration::try_from_secs_f64);
        seconds.transpose().map_err(|_| invalid(name, "a number of seconds"))
    }

    pub fn document(&mut self, name: &'static str) -> PyResult<Option<Document>> {
        Ok(self.get::<Source>(name)?.map(Into::into))
    }

    /// Refuses a keyword that has not been taken.
    pub fn finish(self) -> PyResult<()> {
        let Some(name) = self.left.keys().iter().next() else { return Ok(()) };
        let difflib = self.py.import("difflib")?;
        let near: Vec<String> =
            difflib.call_method1("get_close_matches", (&name, self.known, 1))?.extract()?;
        let hint = near.first().map(|it| format!("; did you mean '{it}'?")).unwrap_or_default();
        Err(PyTypeError::new_err(format!("unexpected keyword argument {name:?}{hint}")))
    }
}
