/// Reading where Apple's systems forgive a mistake. So does this, unless the policy would end up weaker.
extension PolicyReader {
    /// Leaves a value out: with a warning, or with an error if it tightens.
    func ignore(_ field: Field, isBesideStrictRule: Bool = false, because reason: @autoclosure () -> String) {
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
            let field: Field = Field(entry, in: parent)
            guard let winner = last[entry.key], winner != index else {
                fields.append(field)
                continue
            }
            let line: Int? = entries[winner].value.line
            ignore(
                field, isBesideStrictRule: isBesideStrictRule,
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

    func lenientBoolean(_ field: Field, isBesideStrictRule: Bool = false) -> Placed<Bool>? {
        if let flag = field.value.boolean { return Placed(flag, at: field.place) }
        ignore(
            field, isBesideStrictRule: isBesideStrictRule,
            because: "found \(field.value.summary); write <true/> or <false/>")
        return nil
    }
}
