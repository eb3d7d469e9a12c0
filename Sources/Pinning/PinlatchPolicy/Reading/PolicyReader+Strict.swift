import FoundationEssentials

/// Reading where every mistake is an error. A nil result has been reported.
extension PolicyReader {
    func wrongType(_ field: Field, expected: String) {
        let note: String =
            field.value.string?.holdsBuildVariable == true ? ", a build variable that nothing expands" : ""
        log.error(at: field.place, "found \(field.value.summary)\(note); write \(expected)")
    }

    func unknown(_ field: Field, among keys: PolicyKeys) {
        log.error(at: field.place, keys.advice(for: field.key))
    }

    /// Reads each field of a dictionary, and says whether there was no error in it.
    @discardableResult
    func readFields(of parent: Field, _ read: (Field) -> Void) -> Bool {
        guard let entries = parent.value.entries else {
            wrongType(parent, expected: "a <dict>")
            return false
        }
        let errorsBefore: Int = log.errorCount
        var seen: Set<String> = []
        for entry in entries {
            guard !log.isFull else { return false }
            let field = Field(entry, in: parent)
            if !seen.insert(entry.key).inserted {
                log.error(at: field.place, "the key appears twice, so one value would be lost; merge the two")
            }
            read(field)
        }
        return log.errorCount == errorsBefore
    }

    /// Reads each entry of a dictionary of domains. The builder finds repeats, in whatever spelling.
    func readDomains(of parent: Field, _ read: (Field) -> Void) {
        guard let entries = parent.value.entries else {
            return wrongType(parent, expected: "a <dict> with a key for each domain")
        }
        guard builder.admit(domains: entries.count, at: parent.place) else { return }
        for entry in entries where !log.isFull {
            let field = Field(entry, in: parent)
            if field.value.entries == nil {
                wrongType(field, expected: "a <dict> of the domain's rules")
            } else {
                read(field)
            }
        }
    }

    /// Reads an array of pins, anchors or the like, where one item may give several. Nil if any of them failed.
    func list<Element>(_ parent: Field, _ read: (Field) -> [Element]?) -> [Element]? {
        guard let items = parent.value.items else {
            wrongType(parent, expected: "an <array>")
            return nil
        }
        guard builder.admit(pinsOrAnchors: items.count, at: parent.place) else { return nil }
        var all: [Element] = []
        all.reserveCapacity(items.count)
        var isComplete: Bool = true
        for (index, item) in items.enumerated() {
            guard !log.isFull else { return nil }
            guard let some = read(Field(item: item, at: index, in: parent)) else {
                isComplete = false
                continue
            }
            guard builder.admit(pinsOrAnchors: some.count - 1, at: parent.place) else { return nil }
            all += some
        }
        return isComplete ? all : nil
    }

    /// Reads and checks a list of pins. One that failed comes back empty, so that its key still counts as present.
    func pins(_ field: Field, _ read: (Field) -> [Pin]?) -> [Pin] {
        guard let pins = list(field, read) else { return [] }
        builder.check(pins, at: field.place)
        return pins
    }

    func string(_ field: Field, expected: @autoclosure () -> String) -> String? {
        if let text = field.value.string, !text.holdsBuildVariable { return text }
        wrongType(field, expected: expected())
        return nil
    }

    /// Build tools and hand-written files often give a Boolean as a number or a string.
    func meantBoolean(_ field: Field) -> Bool? {
        if let flag = field.value.meantBoolean { return flag }
        wrongType(field, expected: "<true/> or <false/>")
        return nil
    }

    /// `tight` is the value that makes the policy stricter, and the only one that a number or a string can give.
    func boolean(_ field: Field, tight: Bool) -> Bool? {
        guard let flag = meantBoolean(field) else { return nil }
        if flag == tight || field.value.boolean != nil { return flag }
        log.warning(
            at: field.place, "ignored: found \(field.value.summary), which can't loosen a policy; write <\(flag)/>")
        return nil
    }

    /// How far an entry reaches.
    enum Reach {
        case host, subdomains
        /// Subdomains get what the entry asks for, and nothing that it allows.
        case doubtful
    }

    func reach(_ field: Field) -> Reach {
        guard meantBoolean(field) == true else { return .host }
        if field.value.boolean != nil { return .subdomains }
        warnOfDoubtfulReach(at: field.place, because: "found \(field.value.summary); write <true/>")
        return .doubtful
    }

    func warnOfDoubtfulReach(at place: Place, because reason: String) {
        log.warning(at: place, "subdomains get what this entry asks for, but nothing that it allows: \(reason)")
    }

    /// Notes the reach of the entry that was just added to the table.
    func record<Value>(_ reach: Reach, of domain: Field, in table: WritableKeyPath<PolicyTables, DomainTable<Value>>) {
        guard reach == .doubtful || !builder.tables[keyPath: table].doubtful.isEmpty,
            let host = try? HostName(domain.key.trimmed)
        else { return }
        if reach == .doubtful {
            builder.tables[keyPath: table].doubtful.insert(host)
        } else {
            builder.tables[keyPath: table].doubtful.remove(host)
        }
    }

    func choice<Choice: RawRepresentable<String> & CaseIterable>(_ field: Field) -> Choice? {
        if let choice = field.value.string.flatMap(Choice.init) { return choice }
        let words: [String] = Choice.allCases.map(\.rawValue)
        let hint: String? = field.value.string.flatMap { Spelling($0).nearest(in: words) }
        wrongType(
            field, expected: "one of \(words.joined(separator: ", "))" + (hint.map { "; did you mean \($0)?" } ?? ""))
        return nil
    }

    func date(_ field: Field) -> Date? {
        if case .date(let date) = field.value.content { return date }
        if let date = field.value.string.flatMap({ Date(iso8601: $0.trimmed) }) { return date }
        wrongType(field, expected: "a real date, such as 2027-03-01 or 2027-03-01T09:30:00Z")
        return nil
    }

    func hash(_ field: Field) -> SPKIHash? {
        guard let text = string(field, expected: "a <string> with the key's SHA-256 hash in base64") else { return nil }
        do {
            let hash = try SPKIHash(text)
            builder.check(hash, at: field.place)
            return hash
        } catch {
            log.error(at: field.place, error.description)
            return nil
        }
    }
}
