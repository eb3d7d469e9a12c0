import FoundationEssentials
import PinlatchSupport

/// Bounds on the time and memory that a policy can cost.
enum PolicyLimits {
    /// The size of a policy, counting a binary list's shared objects at each use; and of the files it names, together.
    static let bytes: Int = Data.fileLimit
    /// The depth of arrays and dictionaries.
    static let nesting: Int = 32
    static let nestingMessage: String = "the nesting is deeper than the limit of \(nesting) levels"
    /// The entries of all lists of domains together.
    static let domains: Int = 100_000
    /// Twenty keys and values for each domain. A tiny value costs more in memory than in a file.
    static let values: Int = 2_000_000
    /// The attributes of an XML file. A property list needs one, and an Android file about one a line.
    static let attributes: Int = 100_000
    /// Pins, anchors, blocked keys and CRLs together. One short file name can stand for a whole bundle.
    static let pinsAndAnchors: Int = 500_000
    /// Different certificates and CRLs, which are slow to parse; and likewise different files.
    static let certificates: Int = 10_000
    /// The logs of a log list. Real lists have a few hundred at most.
    static let logs: Int = 10_000
    /// The keys that may sign an update, and the signatures on one. Every pair may cost a pass over the payload.
    static let signingKeys: Int = 16
    static let signatures: Int = 8
    /// Different unknown keys, each of which is compared with the known ones.
    static let unknownKeys: Int = 5000
    /// The errors that are listed, and likewise the warnings.
    static let findings: Int = 1000
}
