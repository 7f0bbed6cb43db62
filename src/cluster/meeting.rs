//! Opens a socket to each other process, and goes on turning strangers away.
//!
//! Everyone calls everyone, so that each learns from the addresses that it trusts whether its key
//! is refused. Of the two sockets between a pair, that of the higher rank's call is kept.

use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::handshake::{self, Agreement, Card};
use super::hosts::Cluster;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};

/// The pauses between looks for a caller, and between calls.
const POLL: Duration = Duration::from_millis(2);
const REDIAL: Duration = Duration::from_millis(20);

/// Further callers wait while so many handshakes are open.
const MOST_HANDSHAKES: usize = 256;

/// Once a peer is known to disagree, the others have this long to learn of it too.
const FOR_BAD_NEWS: Duration = Duration::from_secs(3);

enum News {
    Called(usize, Option<Card>, TcpStream),
    Answered(Card, TcpStream),
}

/// Answers callers until it is dropped.
pub(super) struct Doorkeeper {
    is_closed: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Doorkeeper {
    fn drop(&mut self) {
        self.is_closed.store(true, Relaxed);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

/// What the threads of a meeting share.
#[derive(Clone)]
struct Party {
    cluster: Arc<Cluster>,
    card: Card,
    news: mpsc::Sender<News>,
    is_closed: Arc<AtomicBool>,
}

impl Party {
    fn keep_door(self, listener: &TcpListener) {
        let mut handshakes: Vec<JoinHandle<()>> = Vec::new();
        while !self.is_closed.load(Relaxed) {
            handshakes.retain(|thread| !thread.is_finished());
            let caller = (handshakes.len() < MOST_HANDSHAKES).then(|| listener.accept());
            let Some(Ok((socket, _))) = caller else {
                thread::sleep(POLL);
                continue;
            };
            let party = self.clone();
            handshakes.extend(thread::Builder::new().spawn(move || {
                if let Ok(Some(card)) = handshake::answer(&socket, &party.cluster.key, party.card) {
                    _ = party.news.send(News::Answered(card, socket));
                }
            }));
        }
    }

    /// Calls until the peer has proved the key, since another process may yet take its place.
    fn call(self, rank: usize) {
        while !self.is_closed.load(Relaxed) {
            let addresses = self.cluster.hosts[rank].to_socket_addrs().into_iter().flatten();
            let mut sockets =
                addresses.flat_map(|it| TcpStream::connect_timeout(&it, handshake::PATIENCE));
            // A call to a free port of this machine can be connected to itself.
            let socket = sockets.find(|it| it.local_addr().ok() != it.peer_addr().ok());
            let answer = socket.and_then(|it| {
                Some((handshake::call(&it, &self.cluster.key, self.card).ok()?, it))
            });
            if let Some((card, socket)) = answer
                && (self.news.send(News::Called(rank, card, socket)).is_err() || card.is_some())
            {
                return;
            }
            thread::sleep(REDIAL);
        }
    }
}

/// What is known of another process.
#[derive(Default)]
struct Peer {
    socket: Option<TcpStream>,
    has_answered: bool,
    has_called: bool,
    refuses_key: bool,
}

/// A socket for each rank but this process's own.
pub(super) fn meet(
    cluster: &Cluster,
    agreement: Agreement,
    limits: &Limits,
) -> Result<(Vec<Option<TcpStream>>, Doorkeeper)> {
    let (rank, size) = (cluster.rank, cluster.hosts.len());
    let address = cluster.hosts.get(rank);
    let address = address
        .ok_or_else(|| Error::input(format!("there is no rank {rank} among {size} hosts")))?;
    let listener =
        cluster.listener.clone().map_or_else(|| TcpListener::bind(address).map(Arc::new), Ok);
    let listener = listener.and_then(|it| it.set_nonblocking(true).map(|()| it));
    let listener =
        listener.map_err(|cause| Error::input(format!("cannot listen on {address}: {cause}")))?;
    let ((news, heard), is_closed) = (mpsc::channel(), Arc::<AtomicBool>::default());
    let mut doorkeeper = Doorkeeper { is_closed: Arc::clone(&is_closed), thread: None };
    let party =
        Party { cluster: cluster.clone().into(), card: Card { rank, agreement }, news, is_closed };
    let others = || (0..size).filter(|&other| other != rank);
    let cannot_start = |cause| Error::input(format!("cannot start a thread: {cause}"));
    for (other, party) in others().map(|other| (other, party.clone())) {
        thread::Builder::new().spawn(move || party.call(other)).map_err(cannot_start)?;
    }
    let keep_door = move || party.keep_door(&listener);
    doorkeeper.thread = Some(thread::Builder::new().spawn(keep_door).map_err(cannot_start)?);

    let mut peers: Vec<Peer> = (0..size).map(|_| Peer::default()).collect();
    let (mut deadline, mut refusal) = (Instant::now() + cluster.patience, None);
    let is_met = |peer: &Peer| peer.has_answered && peer.has_called;
    while !others().all(|other| is_met(&peers[other])) && Instant::now() < deadline {
        limits.check_time()?;
        let (card, socket, called) = match heard.recv_timeout(REDIAL) {
            Err(_) => continue,
            Ok(News::Answered(card, socket)) => (card, socket, None),
            Ok(News::Called(other, Some(card), socket)) => (card, socket, Some(other)),
            Ok(News::Called(other, None, _)) => {
                peers[other].refuses_key = true;
                // Of two processes that differ, either may be wrong. Rank 0 is then taken to be right.
                let refusers = peers.iter().filter(|peer| peer.refuses_key).count();
                if (refusers >= 2 || size == 2 && rank == 1)
                    && !peers.iter().any(|it| it.has_answered)
                {
                    break;
                }
                continue;
            }
        };
        let is_misplaced =
            card.rank >= size || card.rank == rank || called.is_some_and(|it| it != card.rank);
        let difference =
            agreement.difference(&card.agreement).or(is_misplaced.then_some("other hosts"));
        if let Some(difference) = difference.filter(|_| refusal.is_none()) {
            refusal = Some(Error::input(format!("{} has {difference}", cluster.name(card.rank))));
            deadline = deadline.min(Instant::now() + FOR_BAD_NEWS);
        }
        if let Some(peer) = peers.get_mut(card.rank).filter(|_| !is_misplaced) {
            (peer.has_answered, peer.has_called) =
                (peer.has_answered || called.is_some(), peer.has_called || called.is_none());
            peer.refuses_key = false;
            if called.is_some() == (card.rank < rank) {
                peer.socket = Some(socket);
            }
        }
    }
    refusal.map_or(Ok(()), Err)?;
    let Some(missing) = others().find(|&other| !is_met(&peers[other])) else {
        return Ok((peers.into_iter().map(|peer| peer.socket).collect(), doorkeeper));
    };
    let refusers: Vec<_> = others().filter(|&other| peers[other].refuses_key).collect();
    Err(match refusers[..] {
        [first, ..]
            if (rank > 0 || refusers.len() > 1) && !peers.iter().any(|it| it.has_answered) =>
        {
            Error::input(format!("{} refuses the key of this process", cluster.name(first)))
        }
        _ => {
            let why = if peers[missing].refuses_key { "has another key" } else { "has not come" };
            Error::new(
                ErrorKind::Stopped(Stop::Peer),
                Diagnostic::error(format!("{} {why}", cluster.name(missing))),
            )
        }
    })
}
