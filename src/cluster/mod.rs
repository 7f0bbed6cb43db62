//! The processes that share one search, and the rounds in which they exchange data.
//!
//! Every process makes the same call, so all come to the same exchanges in the same order. They
//! [meet](meeting) on sockets that [guard](socket) timely against lost peers, and a [`Link`] runs
//! timely's dataflow on those.

mod handshake;
mod hosts;
mod link;
mod meeting;
mod socket;

pub(crate) use handshake::Agreement;
pub use hosts::Cluster;
pub(crate) use link::{Link, Parcel, decode, encode};
