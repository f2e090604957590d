use std::{fmt, io};

use crate::store::Fault;

/// Why a data folder or a database cannot be used.
#[derive(Debug)]
pub enum DataError {
    /// No server has kept its data there.
    Empty,
    /// Another server has the folder.
    InUse,
    /// A newer build wrote the data. It has not been touched.
    NewerFormat {
        /// The data's format version.
        found: usize,
        /// The newest that this build reads.
        known: usize,
    },
    /// The database takes no writes.
    Unwritable,
    /// The folder cannot be created or opened.
    Io(io::Error),
    /// The database cannot be reached or read.
    Database(String),
}

impl fmt::Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("it holds no server's data; name the right one"),
            Self::InUse => f.write_str("another bare-server is using it; stop that one, or choose another with --data"),
            Self::NewerFormat { found, known } => {
                write!(f, "its data has format {found} and this build reads up to {known}; run a newer bare-server")
            }
            Self::Unwritable => f.write_str("it takes no writes; check that the disk has room"),
            Self::Io(error) => error.fmt(f),
            Self::Database(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for DataError {}

impl From<io::Error> for DataError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Fault> for DataError {
    fn from(fault: Fault) -> Self {
        Self::Database(fault.to_string())
    }
}
