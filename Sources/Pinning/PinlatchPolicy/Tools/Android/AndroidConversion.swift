import FoundationEssentials

/// A `network_security_config.xml` as a policy that has yet to be loaded.
package struct AndroidConversion {
    /// Real files have a few kilobytes, and each host gets its own copy of what it inherits.
    package static let fileLimit: Int = 1 << 20

    package let plist: Data
    package let notes: [PolicyFinding]

    package init(
        xml: Data, file: String?, logList: Data?, readRaw: @escaping (_ name: String) throws -> [X509Certificate]
    ) throws(PolicyError) {
        let log: FindingLog = FindingLog(file: file)
        var policy: PlistValue?
        do {
            var reader: AndroidReader = AndroidReader(xml: try XMLTokenizer([UInt8](xml)), log: log, readRaw: readRaw)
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
