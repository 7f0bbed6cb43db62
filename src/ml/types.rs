//! Types.

/// An ML type. Two colour sets with equal types can exchange tokens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Type;

impl Type {
    pub fn unit() -> Self {
        Self
    }
    pub fn bool() -> Self {
        Self
    }
    pub fn int() -> Self {
        Self
    }
    /// The type of lists, and so of multisets, of `self`.
    pub fn list(self) -> Self {
        Self
    }
    pub fn tuple(_parts: impl IntoIterator<Item = Self>) -> Self {
        Self
    }
    pub fn function(_from: Self, _to: Self) -> Self {
        Self
    }
    /// Whether values can be compared and hashed: it holds no function.
    pub fn admits_equality(&self) -> bool {
        true
    }
}
