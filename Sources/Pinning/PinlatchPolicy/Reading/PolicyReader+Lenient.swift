/// Reading where Apple's systems forgive a mistake. So does this, unless the policy would end up weaker.
extension PolicyReader {
    /// Leaves a value out: with a warning, or with an error if it tightens. What it might have kept from a broad
    /// exemption stays kept from it, unless it `isReplaced` by another value that speaks for the same hosts.
    func ignore(
        _ field: Field, isBesideStrictRule: Bool = false, isReplaced: Bool = false,
        because reason: @autoclosure () -> String
    ) {
        if !isReplaced { keepRestrictions(of: field) }
        if detector.tightens(field.key, field.value, isBesideStrictRule: isBesideStrictRule) {
            log.error(at: field.place, "ignoring this would weaken the policy: \(reason())")
        } else {
            log.warning(at: field.place, "ignored: \(reason())")
        }
    }

    /// The fields of a dictionary. Of a repeated key the last counts, and the others are ignored.
    func lastOfEach(_ entries: [PlistValue.Entry], in parent: Field, isBesideStrictRule: Bool = false)
        -> [Field]
    {
        guard entries.count <= PolicyLimits.domains else {
            log.error(at: parent.place, "passes the limit of \(PolicyLimits.domains.grouped) keys in a dictionary")
            return []
        }
        var last: [String: Int] = [:]
        for (index, entry) in entries.enumerated() { last[entry.key] = index }
        var fields: [Field] = []
        for (index, entry) in entries.enumerated() where !log.isFull {
            let field = Field(entry, in: parent)
            guard let winner = last[entry.key], winner != index else {
                fields.append(field)
                continue
            }
            let line: Int? = entries[winner].value.line
            ignore(
                field, isBesideStrictRule: isBesideStrictRule,
                isReplaced: detector.meansExceptions(parent.key) || !field.value.isContainer,
                because: "the key appears again\(line.map { " on line \($0)" } ?? ""), and the last wins; merge the two"
            )
        }
        return fields
    }

    func lenientEntries(_ field: Field, isBesideStrictRule: Bool = false) -> [PlistValue.Entry]? {
        if let entries = field.value.entries { return entries }
        ignore(field, isBesideStrictRule: isBesideStrictRule, because: "found \(field.value.summary); write a <dict>")
        return nil
    }

    /// `tight` is the value that makes the policy stricter, and the only one that a number or a string can give.
    func lenientBoolean(_ field: Field, tight: Bool) -> Placed<Bool>? {
        if let flag = field.value.boolean { return Placed(flag, at: field.place) }
        if field.value.meantBoolean == tight {
            log.warning(at: field.place, "found \(field.value.summary), which counts as \(tight); write <\(tight)/>")
            return Placed(tight, at: field.place)
        }
        ignore(field, isReplaced: true, because: "found \(field.value.summary); write <true/> or <false/>")
        return nil
    }

    /// Keeps on https the hosts that a skipped value seems to say must use it.
    func keepRestrictions(of field: Field, isException: Bool = false) {
        let isHost = field.key.utf8.contains(.ascii(".")) && field.value.entries != nil
        if isException || isHost {
            let http = field.value.entries?.last { $0.key.hasSuffix("AllowsInsecureHTTPLoads") }?.value ?? field.value
            if http.meantBoolean != true { builder.shield(field.key, at: field.place) }
        } else if detector.meansOverrider(field.key)
            || (detector.meansSubdomains(field.key) && !field.value.clearlyMeansNo)
        {
            builder.lostRestriction = builder.lostRestriction ?? field.place
        } else {
            let holdsExceptions = detector.meansExceptions(field.key)
            let items = (field.value.items ?? []).enumerated().map { Field(item: $1, at: $0, in: field) }
            for holder in [field] + items where !log.isFull {
                for entry in holder.value.entries ?? [] {
                    keepRestrictions(of: Field(entry, in: holder), isException: holdsExceptions)
                }
            }
        }
    }
}
