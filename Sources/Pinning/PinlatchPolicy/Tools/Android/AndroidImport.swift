import FoundationEssentials
import PinlatchSupport

/// A policy made from an Android app's `network_security_config.xml`.
public struct AndroidImport: Sendable {
    /// The policy as an XML property list that names no file.
    public let plist: Data
    /// The same policy, loaded. Its `warnings` are about the result, such as pins that have ended.
    public let policy: TransportPolicy
    /// What was left out or changed, by the lines of the Android file.
    public let notes: [PolicyFinding]

    /// Converts a file. Where a policy has no equivalent, it takes the stricter reading and makes a note.
    ///
    /// - Parameters:
    ///   - url: The XML source, not the compiled form in an APK.
    ///   - rawFolder: The folder of the `@raw` certificates. Without one, the app's source sets are searched.
    ///   - variant: The build whose resources count, such as `freeRelease`. It is needed only where flavours differ.
    ///   - logList: A log list file, which is needed if some host requires Certificate Transparency.
    ///   - now: The time from which pins that end soon are warned of.
    /// - Throws: The mistakes that could leave the policy weaker than the file's author meant.
    public init(
        contentsOf url: URL, rawFolder: URL? = nil, variant: String? = nil, logList: URL? = nil, at now: Date = Date()
    )
        throws(PolicyError)
    {
        let xml: Data = try Self.read(url, limit: AndroidConversion.fileLimit)
        var logs: Data?
        if let logList {
            logs = try Self.read(logList, limit: Data.fileLimit)
        }
        let resources: AndroidResources
        do { resources = try AndroidResources(for: url, variant: variant, rawFolder: rawFolder) } catch {
            throw PolicyError(file: url.lastPathComponent, message: "\(error)")
        }
        let conversion = try AndroidConversion(
            xml: xml, file: url.lastPathComponent, logList: logs, readRaw: resources.certificates,
            readValue: resources.value)
        plist = conversion.plist
        notes = conversion.notes
        policy = try TransportPolicy(plist: plist, at: now)
    }

    private static func read(_ url: URL, limit: Int) throws(PolicyError) -> Data {
        do { return try Data(readingFile: url, limit: limit) } catch {
            throw PolicyError(file: url.lastPathComponent, message: error.description)
        }
    }
}

/// A `network_security_config.xml` as a policy that has yet to be loaded.
package struct AndroidConversion {
    /// Real files have a few kilobytes, and each host gets its own copy of what it inherits.
    package static let fileLimit: Int = 1 << 20

    package let plist: Data
    package let notes: [PolicyFinding]

    package init(
        xml: Data, file: String?, logList: Data?, readRaw: @escaping (_ name: String) throws -> [X509Certificate],
        readValue: @escaping (_ reference: String) throws -> String = { $0 }
    ) throws(PolicyError) {
        let log = FindingLog(file: file)
        var policy: PlistValue?
        do {
            var reader = AndroidReader(
                xml: try XMLTokenizer([UInt8](xml)), log: log, readRaw: readRaw, readValue: readValue)
            let base: AndroidConfig = try reader.document()
            if log.errorCount == 0 { policy = AndroidTranslator(base: base, log: log).policy(logList: logList) }
        } catch {
            log.error(at: .document(line: error.line), error.message)
        }
        guard let policy, log.errorCount == 0 else {
            throw PolicyError(findings: log.findings.filter { $0.severity == .error })
        }
        plist = Data(policy.xml.utf8)
        notes = log.findings
    }
}
