import Foundation

/// One parser, as libFuzzer drives it. See CONTRIBUTING.md.
struct FuzzTarget: Sendable, CustomStringConvertible {
    let name: String
    /// The longest input that is tried, in bytes.
    var length: Int = 4096
    /// The files in Dictionaries/ whose words are spliced into inputs.
    var words: [String] = []
    /// Good inputs to start from.
    let seeds: @Sendable () throws -> [Data]
    /// Reads one input, and says whether the parser took it. An error that escapes from here is a finding.
    let read: @Sendable (Data) throws -> Bool

    /// A target that needs a package trait is appended between `#if Trait` and `#endif`.
    static var all: [FuzzTarget] {
        var targets: [FuzzTarget] = [.xmlPlist, .binaryPlist, .policy, .logList, .update, .android]
        targets += [.url, .pins, .timestamps, .headers, .webSocket, .events]
        targets += [.requestSignature, .cbor, .appleAttestation, .appleAssertion, .appleReceipt]
        targets += [.introduction, .enrolment]
        #if TPM
            targets += [.tpmKey]
        #endif
        return targets
    }

    var description: String { name }

    /// The words in libFuzzer's format.
    func dictionary() throws -> Data {
        Data(try words.flatMap { try Data(contentsOf: Seeds.url("Tests/Fuzz/Dictionaries/\($0).dict")) })
    }
}

/// Something that should be true of every input, and was not.
struct BrokenInvariant: Error {
    let claim: String
}

func require(_ holds: Bool, _ claim: String) throws(BrokenInvariant) {
    guard holds else { throw BrokenInvariant(claim: claim) }
}

/// The result, or nil for a refusal. Its message is built too, since that also handles the input.
func accepted<Value>(_ parse: () throws -> Value) throws(BrokenInvariant) -> Value? {
    do { return try parse() } catch {
        try require(!"\(error)".isEmpty, "a refusal says why")
        return nil
    }
}
