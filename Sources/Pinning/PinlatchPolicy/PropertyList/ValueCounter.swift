/// Counts the values of a document, so that one past a limit is refused before its tree has filled the memory.
///
/// A tiny value costs a hundred bytes in a tree. So a reader stops keeping values after the first half million, or
/// after 4 MiB that are slow to decode, and only checks the rest. If the rest is sound, it reads the document again. Few
/// real files are that large.
struct ValueCounter {
    private static let keptUnchecked: Int = 500_000

    private let keptLimit: Int
    private var count: Int = 0
    private var decodedBytes: Int = 0

    /// Calls `read` once or twice. It returns its tree, and the counter as it ended.
    static func tree(_ read: (ValueCounter) throws(MalformedDocument) -> (PlistValue, ValueCounter))
        throws(MalformedDocument) -> PlistValue
    {
        do {
            let (tree, counter): (PlistValue, ValueCounter) = try read(ValueCounter(keptLimit: keptUnchecked))
            if counter.keepsValues { return tree }
        }
        return try read(ValueCounter(keptLimit: PolicyLimits.values)).0
    }

    private init(keptLimit: Int) { self.keptLimit = keptLimit }

    /// Whether the value that was just read belongs in the tree.
    var keepsValues: Bool { keptLimit == PolicyLimits.values || (count <= keptLimit && decodedBytes <= 4 << 20) }

    var isWithinLimit: Bool { count <= PolicyLimits.values }

    mutating func add() { count += 1 }

    /// Counts bytes that are slow to decode, and says whether this reading should decode them.
    mutating func decodes(bytes: Int) -> Bool {
        // Even a short value costs about as much as this many bytes.
        decodedBytes += bytes + 100
        return keepsValues
    }
}
