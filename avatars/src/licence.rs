/// What a file says about its own use. Only VRM has a form for this.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Licence {
    pub(crate) title: Option<String>,
    pub(crate) authors: Vec<String>,
    pub(crate) terms: Option<String>,
    pub(crate) redistribution: Option<bool>,
    pub(crate) anyone_may_wear: Option<bool>,
}

impl Licence {
    /// The avatar's name.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// Who made it.
    pub fn authors(&self) -> &[String] {
        &self.authors
    }

    /// The name or address of the licence, or a copyright notice.
    pub fn terms(&self) -> Option<&str> {
        self.terms.as_deref()
    }

    /// Whether the file may be passed on; `None` if it does not say. By its specification, a
    /// VRM 1.0 file that is silent forbids it.
    pub fn may_redistribute(&self) -> Option<bool> {
        self.redistribution
    }

    /// Whether people other than its author may appear as it; `None` if the file does not say.
    pub fn anyone_may_wear(&self) -> Option<bool> {
        self.anyone_may_wear
    }
}
