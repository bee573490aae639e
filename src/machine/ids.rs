//! Small handles for the parts of a machine, and sets of them.

macro_rules! handle {
    ($name:ident, $number:ty) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $number);

        impl $name {
            pub fn index(self) -> usize {
                usize::from(self.0)
            }
        }
    };
}

handle!(ClusterId, u8);
handle!(FileId, u8);
handle!(UnitId, u8);
handle!(OperationId, u16);

impl FileId {
    /// The first file of the machine, which every needed operation can read and write.
    pub const DATA: FileId = FileId(0);
}

macro_rules! set {
    ($name:ident, $member:ident) => {
        /// Bit `i` stands for member `i`.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub u8);

        impl $name {
            pub fn contains(self, member: $member) -> bool {
                self.0 >> member.0 & 1 == 1
            }
        }

        impl FromIterator<$member> for $name {
            fn from_iter<I: IntoIterator<Item = $member>>(members: I) -> Self {
                Self(members.into_iter().fold(0, |bits, member| bits | 1 << member.0))
            }
        }
    };
}

set!(ClusterSet, ClusterId);
set!(FileSet, FileId);

impl FileSet {
    pub fn iter(self) -> impl Iterator<Item = FileId> + Clone {
        (0..8).map(FileId).filter(move |&file| self.contains(file))
    }

    pub fn is_subset(self, other: FileSet) -> bool {
        self.0 & !other.0 == 0
    }
}

/// The neighbouring clusters that one instruction takes. `first` is a multiple of `words`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group {
    pub first: ClusterId,
    pub words: u8,
}

impl Group {
    pub fn clusters(self) -> impl Iterator<Item = ClusterId> + Clone {
        (self.first.0..self.first.0 + self.words).map(ClusterId)
    }

    pub fn contains(self, cluster: ClusterId) -> bool {
        (self.first.0..self.first.0 + self.words).contains(&cluster.0)
    }
}
