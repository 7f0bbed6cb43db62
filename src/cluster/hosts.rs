//! Where the processes of a search are, and the secret that they share.

use std::fmt;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

/// One process's part in a search by several. Each of them makes the same call, with its own rank.
#[derive(Clone)]
#[non_exhaustive]
pub struct Cluster {
    /// The `host:port` of each process.
    pub hosts: Vec<String>,
    /// The position of this process in `hosts`. It binds that address and no other.
    pub rank: usize,
    /// How long the others have to come. The default is 30 seconds.
    pub patience: Duration,
    /// A socket that is already bound to this process's address.
    pub listener: Option<Arc<TcpListener>>,
    pub(super) key: Vec<u8>,
}

impl Cluster {
    /// The processes prove the `key` to each other without sending it.
    pub fn new(hosts: Vec<String>, rank: usize, key: impl Into<Vec<u8>>) -> Self {
        Self { hosts, rank, patience: Duration::from_secs(30), listener: None, key: key.into() }
    }

    pub(super) fn name(&self, rank: usize) -> String {
        format!("rank {rank} ({})", self.hosts.get(rank).map_or("not in these hosts", |host| host))
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Cluster");
        shown.field("hosts", &self.hosts).field("rank", &self.rank).finish_non_exhaustive()
    }
}
