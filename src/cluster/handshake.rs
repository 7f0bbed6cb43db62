//! Two processes prove the key to each other, and tell each other what they are about to do.
//!
//! Each sends a fresh random challenge, and then its card with an HMAC over both challenges, its
//! side and the card. The caller proves itself first, so a stranger learns nothing by calling.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

const GREETING: &[u8; 8] = b"occurra1";
const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("OCCURRA_BUILD"));

/// How long the other side has for each message.
pub(super) const PATIENCE: Duration = Duration::from_secs(3);

type Hash = [u8; 32];

/// Hashes of all that must be the same in every process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Agreement {
    build: Hash,
    model: Hash,
    options: Hash,
}

impl Agreement {
    pub fn new(model: &[u8], options: &str) -> Self {
        let hash = |bytes: &[u8]| Sha256::digest(bytes).into();
        Self {
            build: hash(BUILD.as_bytes()),
            model: hash(model),
            options: hash(options.as_bytes()),
        }
    }

    /// What another process has that this one has not.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let parts = [
            (self.build != other.build, "another version of occurra"),
            (self.model != other.model, "another model"),
            (self.options != other.options, "another command, other options or other hosts"),
        ];
        parts.into_iter().find(|part| part.0).map(|part| part.1)
    }

    pub fn bytes(&self) -> [Hash; 3] {
        [self.build, self.model, self.options]
    }

    pub fn of_bytes([build, model, options]: [Hash; 3]) -> Self {
        Self { build, model, options }
    }
}

/// What a process says of itself.
#[derive(Clone, Copy)]
pub(super) struct Card {
    pub rank: usize,
    pub agreement: Agreement,
}

struct Exchange<'a> {
    socket: &'a TcpStream,
    key: &'a [u8],
    /// That of the caller, and that of the one who answers.
    challenges: [Hash; 2],
}

fn receive<const N: usize>(mut socket: &TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    socket.read_exact(&mut bytes).map(|()| bytes)
}

impl<'a> Exchange<'a> {
    fn start(mut socket: &'a TcpStream, key: &'a [u8], side: usize) -> io::Result<Self> {
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let mut challenges = [[0; 32]; 2];
        getrandom::fill(&mut challenges[side]).map_err(io::Error::other)?;
        socket.write_all(&[&GREETING[..], &challenges[side]].concat())?;
        if receive(socket)? != *GREETING {
            return Err(io::ErrorKind::InvalidData.into());
        }
        challenges[1 - side] = receive(socket)?;
        Ok(Self { socket, key, challenges })
    }

    fn mac(&self, side: u8, card: &[u8]) -> Hmac<Sha256> {
        let mac = Hmac::<Sha256>::new_from_slice(self.key).expect("HMAC takes a key of any length");
        mac.chain_update([side]).chain_update(self.challenges.as_flattened()).chain_update(card)
    }

    fn card_bytes(card: Card) -> Vec<u8> {
        [&(card.rank as u64).to_le_bytes()[..], card.agreement.bytes().as_flattened()].concat()
    }

    fn show(&mut self, side: u8, card: Card) -> io::Result<()> {
        let bytes = Self::card_bytes(card);
        self.socket
            .write_all(&[&bytes[..], &self.mac(side, &bytes).finalize().into_bytes()].concat())
    }

    /// `None` if the proof is wrong.
    fn check(&self, side: u8) -> io::Result<Option<Card>> {
        let rank = u64::from_le_bytes(receive(self.socket)?) as usize;
        let hashes = [receive(self.socket)?, receive(self.socket)?, receive(self.socket)?];
        let (card, proof) =
            (Card { rank, agreement: Agreement::of_bytes(hashes) }, receive::<32>(self.socket)?);
        Ok(self.mac(side, &Self::card_bytes(card)).verify_slice(&proof).ok().map(|()| card))
    }
}

/// The caller's side. `None` if the other has another key.
pub(super) fn call(socket: &TcpStream, key: &[u8], own: Card) -> io::Result<Option<Card>> {
    let mut exchange = Exchange::start(socket, key, 0)?;
    exchange.show(0, own)?;
    if receive(socket)? == [1] { exchange.check(1) } else { Ok(None) }
}

/// The other side. `None` if the caller has another key.
pub(super) fn answer(mut socket: &TcpStream, key: &[u8], own: Card) -> io::Result<Option<Card>> {
    let mut exchange = Exchange::start(socket, key, 1)?;
    let card = exchange.check(0)?;
    socket.write_all(&[card.is_some().into()])?;
    card.map(|card| exchange.show(1, own).map(|()| card)).transpose()
}
