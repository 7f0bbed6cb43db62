//! Lists the bindings of a net.

use std::sync::Arc;

use super::{GroundNet, Net};
use crate::error::{Error, Result};
use crate::limits::Limits;

/// The net as a P/T net, or the reason why its bindings cannot be listed.
pub(crate) fn expand(net: &Arc<Net>, limits: &Limits) -> Result<GroundNet> {
    limits.check()?;
    Err(Error::input("the bindings cannot be listed").or_in(&net.file))
}
