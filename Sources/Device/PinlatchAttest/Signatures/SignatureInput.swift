import FoundationEssentials

/// One member of `Signature-Input` (RFC 9421 §4.1) that covers all that it must.
struct SignatureInput {
    let label: ArraySlice<UInt8>
    let components: [String]
    let keyID: String
    let nonce: String
    let algorithm: String?
    let created: Date
    let expires: Date?
    private let field: StructuredField
    private let item: StructuredField.Item

    /// The member that is labelled `pinlatch`, or else the first that will do. Others, such as a proxy's, are ignored.
    init(choosingFrom field: StructuredField) throws(AttestationFailure) {
        let own: StructuredField.Entry? = field.members.first {
            field.bytes[$0.key].elementsEqual(SignatureDraft.label.utf8)
        }
        var firstFailure: AttestationFailure?
        for member in own.map({ [$0] }) ?? field.members {
            do {
                self = try SignatureInput(member, of: field)
                return
            } catch {
                firstFailure = firstFailure ?? error
            }
        }
        throw firstFailure ?? AttestationFailure(.unsigned, "Signature-Input is empty; sign the request (RFC 9421)")
    }

    private init(_ member: StructuredField.Entry, of field: StructuredField) throws(AttestationFailure) {
        let item: StructuredField.Item = member.item
        components = try field.components(of: item)
        for name in Self.required where !components.contains(name) {
            throw AttestationFailure(.coverage, "the signature does not cover \(name); add it to the components")
        }
        keyID = try Self.require(field.text("keyid", of: item), "keyid")
        nonce = try Self.require(field.text("nonce", of: item), "nonce")
        created = try Self.require(field.date("created", of: item), "created")
        expires = try field.date("expires", of: item)
        algorithm = try field.text("alg", of: item)
        label = field.bytes[member.key]
        self.field = field
        self.item = item
    }

    /// Writes the value of `@signature-params`, which has the parameters that are unknown here too.
    func write(to output: inout [UInt8]) { field.write(item, to: &output) }

    /// The digest is needed even with no body, or a body could be stripped.
    private static let required: [String] = ["@method", "@target-uri", "content-digest"]

    private static func require<Value>(_ value: Value?, _ name: String) throws(AttestationFailure) -> Value {
        guard let value else { throw AttestationFailure(.coverage, "the signature has no `\(name)` parameter; add it") }
        return value
    }
}

extension StructuredField {
    fileprivate func components(of item: Item) throws(AttestationFailure) -> [String] {
        guard case .list(let items) = item.value else {
            throw AttestationFailure(.malformed, "Signature-Input must list the components in parentheses")
        }
        var names: [String] = []
        names.reserveCapacity(items.count)
        for component in items {
            guard case .string(let range) = component.value, !range.isEmpty,
                bytes[range].allSatisfy({ $0 > 0x20 && $0 != UInt8(ascii: "\\") && ($0 < 0x41 || $0 > 0x5A) })
            else {
                throw AttestationFailure(.malformed, "a component must be a name in lower case, in quotation marks")
            }
            let name: String = text(range)
            guard component.parameters.isEmpty else {
                throw AttestationFailure(
                    .malformed,
                    "the component \(name.prefix(64)) has a parameter, which is not supported; cover it whole")
            }
            guard !names.contains(name) else {
                throw AttestationFailure(.malformed, "the component \(name.prefix(64)) is listed twice; list it once")
            }
            names.append(name)
        }
        return names
    }

    fileprivate func text(_ name: String, of item: Item) throws(AttestationFailure) -> String? {
        guard let found = self.item(name.utf8, among: item.parameters) else { return nil }
        if case .string(let range) = found.value {
            let text: String = text(range)
            if (1...SignatureDraft.parameterLimit).contains(text.utf8.count) { return text }
        }
        throw AttestationFailure(
            .malformed, "`\(name)` must be a quoted string of 1 to \(SignatureDraft.parameterLimit) characters")
    }

    fileprivate func date(_ name: String, of item: Item) throws(AttestationFailure) -> Date? {
        guard let found = self.item(name.utf8, among: item.parameters) else { return nil }
        guard case .integer(let seconds) = found.value else {
            throw AttestationFailure(.malformed, "`\(name)` must be a whole number of seconds since 1970")
        }
        guard (0...253_402_300_799).contains(seconds) else {
            throw AttestationFailure(
                .age, "`\(name)` is \(seconds), outside the years 1970 to 9999; give it in seconds")
        }
        return Date(timeIntervalSince1970: TimeInterval(seconds))
    }
}
