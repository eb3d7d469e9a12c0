import Foundation
import PinlatchSupport

/// The files that a policy names or holds. Each is read and parsed once, however often it is named.
final class PolicyFiles {
    private let resources: PolicyResources
    private let log: FindingLog
    private var certificatesByPath: [String: [X509Certificate]] = [:]
    private var certificatesByContents: [[UInt8]: [X509Certificate]] = [:]
    private var pathCount: Int = 0
    private var bytesRead: Int = 0
    private var certificateCount: Int = 0

    init(resources: PolicyResources, log: FindingLog) {
        self.resources = resources
        self.log = log
    }

    /// The certificates of a DER or PEM file, given as a path or as `<data>`.
    func certificates(_ field: Field) -> [X509Certificate]? {
        let path: String? = field.value.string
        if let path, let known = certificatesByPath[path] { return known }
        guard certificateCount <= PolicyLimits.certificates, let contents = contents(field) else { return nil }
        let found: [X509Certificate]? = certificatesByContents[contents] ?? parse(contents, at: field)
        if let path { certificatesByPath[path] = found }
        return found
    }

    /// The bytes of a file, given as a path or as `<data>`.
    func contents(_ field: Field) -> [UInt8]? {
        if case .data(let bytes) = field.value.content { return bytes }
        guard let path = field.value.string, !path.isEmpty else {
            return fail(field, "found \(field.value.summary); write a file's path, or its contents as <data>")
        }
        guard path.utf8.count <= Self.pathLimit, !path.contains("-----BEGIN") else {
            return fail(field, "found a file's contents where its path should be; put them in <data>, as base64")
        }
        guard !path.holdsBuildVariable else {
            return fail(field, "\(path.quoted) holds a build variable that nothing expands; write the path itself")
        }
        guard bytesRead <= PolicyLimits.bytes else { return nil }
        pathCount += 1
        guard pathCount <= PolicyLimits.certificates else {
            return fail(field, "the policy passes the limit of \(PolicyLimits.certificates.grouped) files")
        }
        do {
            let contents: Data = try resources.readFile(path)
            bytesRead += contents.count
            if bytesRead <= PolicyLimits.bytes { return [UInt8](contents) }
            return fail(field, "together, the policy's files pass the limit of \(PolicyLimits.bytes.byteSize)")
        } catch {
            return fail(field, "\(error)")
        }
    }

    private func parse(_ contents: [UInt8], at field: Field) -> [X509Certificate]? {
        // PEM blocks are counted before the slow parsing. Without its zero bytes, UTF-16 is counted too.
        certificateCount += max(1, Self.blockCount(in: contents))
        guard certificateCount <= PolicyLimits.certificates else {
            return fail(field, "the policy passes the limit of \(PolicyLimits.certificates.grouped) certificates")
        }
        do {
            let found: [X509Certificate] = try resources.parseCertificates(Data(contents))
            certificatesByContents[contents] = found
            return found
        } catch {
            return fail(field, (field.value.string.map { "\($0.quoted): " } ?? "") + "\(error)")
        }
    }

    private static func blockCount(in contents: [UInt8]) -> Int {
        let marker: UInt64 = "--BEGIN ".utf8.reduce(0) { $0 << 8 | UInt64($1) }
        var window: UInt64 = 0
        var count: Int = 0
        for byte in contents where byte != 0 {
            window = window << 8 | UInt64(byte)
            if window == marker { count += 1 }
        }
        return count
    }

    private func fail<Result>(_ field: Field, _ message: String) -> Result? {
        log.error(at: field.place, message)
        return nil
    }

    /// Linux's `PATH_MAX`.
    private static let pathLimit: Int = 4096
}
