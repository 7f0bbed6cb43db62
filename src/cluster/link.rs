//! Rounds of exchange on timely: its dataflow moves the parcels, and its progress tracking tells when
//! all those of a round have come.
//!
//! A thread of its own runs the dataflow, so that a process that computes for long still shows that
//! it is alive.

use std::cell::RefCell;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::net::{Shutdown, TcpStream};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::{Allocator, Hooks};
use timely::dataflow::InputHandle;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::generic::operator::Operator;
use timely::worker::Worker;

use super::meeting::{Doorkeeper, meet};
use super::socket::GuardedSocket;
use super::{Agreement, Cluster};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};

/// Each process sends something this often, and one that is silent for the second is lost.
const HEARTBEAT: Duration = Duration::from_secs(1);
const SILENCE: Duration = Duration::from_secs(8);

/// How often a waiting thread looks at its limits and its peers.
const POLL: Duration = Duration::from_millis(10);

/// How long a process that has met a limit waits for the others to learn of it.
const GRACE: Duration = Duration::from_millis(300);

/// What one process sends to another in a round.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Parcel {
    pub to: usize,
    pub from: usize,
    /// Packed markings, and a binding for each.
    pub words: Vec<u64>,
    pub bindings: Vec<u32>,
    /// Whatever else goes with them.
    pub enclosure: Vec<u8>,
}

impl Parcel {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..]) + size_of_val(&self.bindings[..]) + self.enclosure.len()
    }
}

#[derive(Clone, Serialize, Deserialize)]
enum Message {
    Parcel(Parcel),
    /// What a process tells all in this round, after a hash of the name of its type.
    Status(usize, u64, Vec<u8>),
    /// The sender's call has ended: well, or with the name of a limit, or with a message.
    Farewell(usize, Option<(Option<String>, String)>),
}

/// A message and the rank that it is for.
type Addressed = (usize, Message);

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data can be written")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| Error::input("the processes are out of step"))
}

struct Rounds {
    requests: Option<Sender<Vec<Addressed>>>,
    replies: Receiver<Result<Vec<Message>, usize>>,
    /// Why no further round can take place.
    failure: Option<Error>,
}

pub(crate) struct Link {
    cluster: Cluster,
    pub agreement: Agreement,
    limits: Limits,
    rounds: Mutex<Rounds>,
    sockets: Vec<Arc<TcpStream>>,
    thread: Option<JoinHandle<()>>,
    _doorkeeper: Doorkeeper,
}

impl Link {
    /// Waits for all the other processes.
    pub fn open(cluster: &Cluster, agreement: Agreement, limits: &Limits) -> Result<Self> {
        let (sockets, doorkeeper) = meet(cluster, agreement, limits)?;
        let sockets: Vec<_> = sockets.into_iter().map(|socket| socket.map(Arc::new)).collect();
        sockets.iter().flatten().try_for_each(|socket| socket.set_read_timeout(Some(SILENCE)))?;
        let ((requests, asked), (answers, replies)) = (mpsc::channel(), mpsc::channel());
        let (rank, own) = (cluster.rank, sockets.clone());
        let thread =
            thread::Builder::new().spawn(move || _ = serve(own, rank, &asked, &answers))?;
        Ok(Self {
            cluster: cluster.clone(),
            agreement,
            limits: limits.clone(),
            rounds: Mutex::new(Rounds { requests: Some(requests), replies, failure: None }),
            sockets: sockets.into_iter().flatten().collect(),
            thread: Some(thread),
            _doorkeeper: doorkeeper,
        })
    }

    pub fn rank(&self) -> usize {
        self.cluster.rank
    }

    pub fn size(&self) -> usize {
        self.cluster.hosts.len()
    }

    /// Why the processes can exchange nothing any more.
    pub fn failure(&self) -> Option<Error> {
        self.rounds.lock().unwrap_or_else(PoisonError::into_inner).failure.clone()
    }

    /// One round. Gives each process's `status`, by rank, and the parcels for this one.
    pub fn exchange<T>(&self, status: &T, parcels: Vec<Parcel>) -> Result<(Vec<T>, Vec<Parcel>)>
    where
        T: Serialize + DeserializeOwned,
    {
        let (from, meter) = (self.rank(), &self.limits.meter);
        meter.rounds.add(1);
        meter
            .sent_bytes
            .add(parcels.iter().filter(|it| it.to != from).map(|it| it.bytes() as u64).sum());
        let parcels = parcels.into_iter().map(|it| (it.to, Message::Parcel(Parcel { from, ..it })));
        let kind =
            BuildHasherDefault::<DefaultHasher>::default().hash_one(std::any::type_name::<T>());
        let (mut statuses, mut received) = (Vec::new(), Vec::new());
        for message in self.round(
            parcels.chain(self.to_all(Message::Status(from, kind, encode(status)))).collect(),
        )? {
            match message {
                Message::Parcel(parcel) => received.push(parcel),
                Message::Status(rank, its, bytes) if its == kind => {
                    statuses.push((rank, decode(&bytes)?))
                }
                // A limit has made one of the two leave out a round.
                Message::Status(rank, ..) | Message::Farewell(rank, _) => {
                    return Err(self
                        .fail(self.limits.check().map_or_else(Error::from, |()| self.loss(rank))));
                }
            }
        }
        statuses.sort_by_key(|status| status.0);
        Ok((statuses.into_iter().map(|status| status.1).collect(), received))
    }

    /// What each process has, by rank.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<Vec<T>> {
        self.exchange(own, Vec::new()).map(|(all, _)| all)
    }

    /// Ends a call, which fails everywhere if it fails anywhere.
    pub fn close<T>(&self, outcome: Result<T>) -> Result<T> {
        let reason = |error: &Error| {
            (
                error.stopped_by().map(|stop| stop.name().to_owned()),
                error.diagnostics()[0].message.clone(),
            )
        };
        if self.failure().is_some() {
            return outcome;
        }
        let farewell = Message::Farewell(self.rank(), outcome.as_ref().err().map(reason));
        match self.round(self.to_all(farewell).collect()) {
            Err(error) if error.stopped_by().is_none() => outcome.and(Err(error)),
            _ => outcome,
        }
    }

    fn to_all(&self, message: Message) -> impl Iterator<Item = Addressed> {
        (0..self.size()).map(move |rank| (rank, message.clone()))
    }

    fn loss(&self, rank: usize) -> Error {
        let message = Diagnostic::error(format!("{} is lost", self.cluster.name(rank)));
        Error::new(ErrorKind::Stopped(Stop::Peer), message)
    }

    fn fail(&self, error: Error) -> Error {
        let mut rounds = self.rounds.lock().unwrap_or_else(PoisonError::into_inner);
        rounds.failure.get_or_insert(error).clone()
    }

    fn round(&self, messages: Vec<Addressed>) -> Result<Vec<Message>> {
        self.failure().map_or(Ok(()), Err)?;
        let received = self.wait(messages).map_err(|error| self.fail(error))?;
        let failed = received.iter().find_map(|message| match message {
            Message::Farewell(rank, Some(reason)) if *rank != self.rank() => Some((rank, reason)),
            _ => None,
        });
        match failed {
            None => Ok(received),
            Some((_, (Some(stop), _))) => {
                Err(self.fail(Stop::named(stop).unwrap_or(Stop::Peer).into()))
            }
            Some((&rank, (None, message))) => Err(self
                .fail(Error::input(format!("{} has failed: {message}", self.cluster.name(rank))))),
        }
    }

    fn wait(&self, messages: Vec<Addressed>) -> Result<Vec<Message>> {
        let rounds = self.rounds.lock().unwrap_or_else(PoisonError::into_inner);
        _ = rounds.requests.as_ref().map(|requests| requests.send(messages));
        let mut stopped_at = None;
        loop {
            match rounds.replies.recv_timeout(POLL) {
                Ok(reply) => return reply.map_err(|rank| self.loss(rank)),
                Err(RecvTimeoutError::Disconnected) => return Err(Stop::Peer.into()),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Err(stop) = self.limits.check_time()
                && stopped_at.get_or_insert_with(Instant::now).elapsed() > GRACE
            {
                return Err(stop.into());
            }
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let rounds = self.rounds.get_mut().unwrap_or_else(PoisonError::into_inner);
        rounds.requests = None;
        // After a farewell the last messages are flushed. Else a peer may have stopped reading.
        if rounds.failure.is_some() || thread::panicking() {
            self.sockets.iter().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
        }
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cluster.fmt(f)
    }
}

/// Runs the dataflow, with a timestamp for each round, until no more rounds are asked for.
fn serve(
    sockets: Vec<Option<Arc<TcpStream>>>,
    rank: usize,
    requests: &Receiver<Vec<Addressed>>,
    replies: &Sender<Result<Vec<Message>, usize>>,
) -> std::io::Result<()> {
    let (size, lost, hooks) = (sockets.len(), Arc::<OnceLock<usize>>::default(), Hooks::default());
    let guard = |(peer, socket): (usize, Option<_>)| {
        Some(GuardedSocket::new(socket?, peer, Arc::clone(&lost)))
    };
    let sockets = sockets.into_iter().enumerate().map(guard).collect();
    let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
    let (mut builders, _threads) =
        initialize_networking_from_sockets(local, sockets, rank, 1, hooks)?;
    let config = timely::WorkerConfig::default().idle_spin(Duration::ZERO);
    // Without a clock the worker never parks, and would take a core from the search.
    let clock = Some(Instant::now());
    let mut worker = Worker::new(config, Allocator::Tcp(builders.remove(0).build()), clock);
    // The messages that have come, each with its round, and the first round that is not whole.
    let inbox = Rc::new(RefCell::new((Vec::<(u64, Message)>::new(), 0)));
    let (mut post, mut pulse) = (InputHandle::new(), InputHandle::new());
    worker.dataflow::<u64, _, _>(|scope| {
        let inbox = Rc::clone(&inbox);
        let by_rank = Exchange::new(|(to, _): &(usize, (u64, Message))| *to as u64);
        post.to_stream(scope).sink(by_rank, "parcels", move |(input, frontier)| {
            let (messages, open) = &mut *inbox.borrow_mut();
            input.for_each(|_, batch: &mut Vec<_>| messages.extend(batch.drain(..).map(|it| it.1)));
            *open = frontier.frontier().first().copied().unwrap_or(*open);
        });
        let by_rank = Exchange::new(|to: &usize| *to as u64);
        pulse
            .to_stream(scope)
            .sink(by_rank, "heartbeats", |(input, _)| input.for_each(|_, _: &mut Vec<_>| {}));
    });
    let (mut round, mut is_waiting, mut beaten) = (0, false, Instant::now());
    let mut left = None;
    loop {
        if beaten.elapsed() >= HEARTBEAT {
            beaten = Instant::now();
            pulse.send_batch(&mut Vec::from_iter(0..size));
            worker.step();
        }
        match if is_waiting {
            requests.recv_timeout(Duration::ZERO)
        } else {
            requests.recv_timeout(HEARTBEAT / 4)
        } {
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) if !is_waiting => continue,
            Err(RecvTimeoutError::Timeout) => {}
            Ok(messages) => {
                post.send_batch(&mut Vec::from_iter(
                    messages.into_iter().map(|(to, it)| (to, (round, it))),
                ));
                post.advance_to(round + 1);
                is_waiting = true;
            }
        }
        // What a peer sent before it left has been handed over by now, and may still end the round.
        let gone = lost.get().copied();
        (0..if gone.is_some() { 8 } else { 1 }).for_each(|_| _ = worker.step_or_park(Some(POLL)));
        if inbox.borrow().1 > round {
            let of_round: Vec<_> =
                inbox.borrow_mut().0.extract_if(.., |it| it.0 == round).collect();
            _ = replies.send(Ok(of_round.into_iter().map(|message| message.1).collect()));
            (round, is_waiting) = (round + 1, false);
            // The others still need to hear that this process has had its messages.
            worker.step();
        } else if let Some(peer) = gone {
            // A peer that has said farewell may leave while this round still waits for a third.
            let is_farewell =
                |it: &(u64, Message)| matches!(it.1, Message::Farewell(rank, _) if rank == peer);
            if inbox.borrow().0.iter().any(is_farewell)
                && left.get_or_insert_with(Instant::now).elapsed() < SILENCE
            {
                continue;
            }
            _ = replies.send(Err(peer));
            break;
        }
    }
    worker.installed_dataflows().into_iter().for_each(|dataflow| worker.drop_dataflow(dataflow));
    Ok(())
}
