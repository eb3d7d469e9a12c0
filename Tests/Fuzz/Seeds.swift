import Foundation

@testable import PinlatchPolicy

/// Inputs made from the package's own files and, where they are present, the corpora. Paths start at the package's root.
enum Seeds {
    static let now: Date = .init(timeIntervalSince1970: 1_798_761_600)
    static let corpora: String = ProcessInfo.processInfo.environment["PINLATCH_CORPORA"] ?? "../shared/corpora"
    private static let root: String = URL(filePath: #filePath).deletingLastPathComponent()
        .deletingLastPathComponent().deletingLastPathComponent().path

    static func url(_ path: String) -> URL { URL(filePath: path.hasPrefix("/") ? path : "\(root)/\(path)") }

    static func names(in folder: String) -> [String] {
        ((try? FileManager.default.contentsOfDirectory(atPath: url(folder).path)) ?? []).sorted()
    }

    static func files(in folders: String..., endingIn suffix: String) throws -> [Data] {
        try folders.flatMap { folder in
            try names(in: folder).filter { $0.hasSuffix(suffix) }.map { try Data(contentsOf: url("\(folder)/\($0)")) }
        }
    }

    static func texts(_ texts: String...) -> [Data] { texts.map { Data($0.utf8) } }

    static func plists() throws -> [Data] {
        try files(in: "Policies", "Tests/Fixtures/Format1", corpora + "/app-configs", endingIn: ".plist")
            + policyFragments.map { Data("<dict><key>Pinlatch</key><dict>\($0)</dict></dict>".utf8) }
    }

    static func binaryPlists() throws -> [Data] {
        try plists().compactMap { try? PropertyListSerialization.propertyList(from: $0, format: nil) }
            .map { try PropertyListSerialization.data(fromPropertyList: $0, format: .binary, options: 0) }
    }

    /// One operator and one log at a time, since short inputs mutate faster than a whole list.
    static func logLists() throws -> [Data] {
        var lists: [Data] = texts(logList)
        for file in try files(in: corpora + "/real-chains/log-lists", endingIn: ".json") {
            guard var list = try JSONSerialization.jsonObject(with: file) as? [String: Any] else { continue }
            for owner in list["operators"] as? [[String: Any]] ?? [] {
                let short: [String: Any] = owner.mapValues { (value: Any) -> Any in
                    guard let items = value as? [Any] else { return value }
                    return [Any](items.prefix(1))
                }
                list["operators"] = [short]
                lists.append(try JSONSerialization.data(withJSONObject: list))
            }
        }
        return lists
    }

    static let pin: String = Data(repeating: 7, count: 32).base64EncodedString()

    /// The log's ID is the hash of its one-byte key.
    static let logList: String = """
        {"log_list_timestamp": "2026-12-31T00:00:00Z", "operators": [{"name": "A\\u00e9", "logs": [{"key": "AQ==",
        "log_id": "S/USLzRFVMU73i67jNK349FgCtYxw4Wl18ziPHeFRZo=", "mmd": 86400,
        "previous_operators": [{"name": "B", "end_time": "2025-06-01T00:00:00Z"}],
        "state": {"usable": {"timestamp": "2025-01-01T00:00:00Z"}}}]}]}
        """

    /// Each key that a policy may hold, for the fuzzer to move about.
    static var policyKeys: Data {
        let sets: [[String]] = [
            PolicyKeys.root.names, PolicyKeys.pinlatch.names, PolicyKeys.domain.names,
            PolicyKeys.transportSecurity.names, PolicyKeys.exception.names, PolicyReader.policyKeys.sorted(),
        ]
        return Data("<dict>\(sets.joined().map { "<key>\($0)</key><true/>" }.joined())</dict>".utf8)
    }

    /// The keys that the example policies leave out.
    private static let policyFragments: [String] = [
        "<key>BlockedKeys</key><array><string>\(pin)</string></array><key>Serial</key><integer>7</integer>",
        """
        <key>ClientIdentities</key><dict><key>a.test</key><dict><key>Certificate</key><string>api.pem</string>
        <key>PrivateKey</key><string>api.key</string></dict></dict>
        """,
        """
        <key>CertificateTransparency</key><dict><key>LogList</key><string>logs.json</string></dict>
        <key>Domains</key><dict><key>a.test</key><dict><key>RequiresCertificateTransparency</key><true/></dict></dict>
        """,
        """
        <key>Domains</key><dict><key>a.test</key><dict><key>IncludesSubdomains</key><true/><key>Pins</key><array>
        <string>\(pin)</string></array><key>ReportURLs</key><array><string>https://r.test/</string></array>
        <key>Stapling</key><string>require</string></dict>
        <key>b.a.test</key><dict><key>InsecureDropsParentRules</key><true/></dict></dict>
        """,
    ]
}
