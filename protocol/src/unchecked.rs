use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

/// A JSON member that may be malformed without spoiling the object around it.
///
/// The server uses it to name the first bad field of a request, in the documented order.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Unchecked<T>(Option<T>);

impl<T> Unchecked<T> {
    /// The value, if it was well formed.
    pub fn valid(self) -> Option<T> {
        self.0
    }
}

impl<T> From<T> for Unchecked<T> {
    fn from(value: T) -> Self {
        Self(Some(value))
    }
}

/// An absent list or flag is empty or false.
impl<T: Default> Default for Unchecked<T> {
    fn default() -> Self {
        T::default().into()
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Unchecked<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?;
        Ok(Self(crate::read_json(json.get())))
    }
}
