import Foundation

@testable import PinlatchPolicy
@testable import PinlatchTrust

extension FuzzTarget {
    static let xmlPlist: FuzzTarget = .init(name: "xml-plist", words: ["xml", "plist"], seeds: Seeds.plists) {
        input in
        guard let text = try accepted({ try XMLPlistReader.read([UInt8](input)) })?.xml else { return false }
        let again: PlistValue = try XMLPlistReader.read(Array(text.utf8))
        // Writing rounds a fraction of a second, so dates may differ.
        try require(text.contains("<date>") || again.xml == text, "a list that is written reads the same")
        return true
    }

    static let binaryPlist: FuzzTarget = .init(
        name: "binary-plist", length: 2048, words: ["binary"], seeds: Seeds.binaryPlists
    ) { input in
        try accepted({ try BinaryPlistReader.read([UInt8](input)) }) != nil
    }

    static let policy: FuzzTarget = .init(name: "policy", length: 8192, words: ["plist"], seeds: policies) {
        input in
        let policy: TransportPolicy? = try accepted {
            try TransportPolicy(plist: input, file: nil, access: .given(files), at: Seeds.now)
        }
        guard let policy else { return false }
        try require(policy.warnings.allSatisfy { $0.severity != .error }, "a policy with an error does not load")
        for name in ["a.test", "c.b.a.test", "api.example.com", "localhost", "10.0.0.1", "::1"] {
            let host = try HostName(name)
            try require(policy.rules(for: host).host == host, "rules are for the host that was asked about")
            _ = policy.droppedRules(for: host)
        }
        return true
    }

    static let logList: FuzzTarget = .init(name: "log-list", words: ["json"], seeds: Seeds.logLists) { input in
        guard let list = try accepted({ try TransparencyLogList(json: input) }) else { return false }
        try require(list.logs.allSatisfy { list.log(id: $0.id) == $0 }, "each log is found by its ID")
        return true
    }

    static let update: FuzzTarget = .init(name: "update", length: 8192, words: ["json"], seeds: envelopes) {
        input in
        guard let envelope = try accepted({ try UpdateEnvelope(parsing: input) }) else { return false }
        let bundled: TransportPolicy = try bundledPolicy.get()
        if try accepted({ try bundled.applying(update: input, over: 0, isStored: true) }) != nil {
            try require(envelope.payload == signedPayload.get(), "only the payload that was signed is applied")
        }
        // No mutation can sign, so this goes on as if the signature were good.
        _ = try accepted {
            try UpdatePayload(parsing: envelope.payload).policy(
                replacing: bundled, access: .inlineOnly, at: Seeds.now)
        }
        return true
    }

    static let android: FuzzTarget = .init(name: "android", words: ["xml", "android"], seeds: configurations) {
        input in
        let conversion: AndroidConversion? = try accepted {
            try AndroidConversion(xml: input, file: nil, logList: Data(Seeds.logList.utf8)) { _ in try root.get() }
        }
        guard let conversion else { return false }
        let list = try PlistValue(parsing: conversion.plist)
        try require(list.entries != nil, "a conversion is a dictionary")
        _ = try accepted {
            try TransportPolicy(plist: conversion.plist, file: nil, access: .inlineOnly, at: Seeds.now)
        }
        return true
    }

    private static func policies() throws -> [Data] {
        try Seeds.plists() + Seeds.binaryPlists() + [Seeds.policyKeys]
    }

    private static func envelopes() throws -> [Data] {
        try Seeds.files(in: "Tests/Fixtures/Format1", endingIn: ".json") + [shortEnvelope]
    }

    private static func configurations() throws -> [Data] {
        try Seeds.files(in: Seeds.corpora + "/app-configs", endingIn: ".xml") + androidFiles
    }

    /// A path that the fuzzer invents reaches these files and no others.
    private static let files: [String: Data] = Seeds.names(in: "TestCerts")
        .reduce(into: ["logs.json": Data(Seeds.logList.utf8)]) {
            $0[$1] = try? Data(contentsOf: Seeds.url("TestCerts/" + $1))
        }

    private static let root: Result<[X509Certificate], any Error> = .init {
        try X509Certificate.all(contentsOf: Seeds.url("TestCerts/private-root.cer"))
    }
    private static let bundledPolicy: Result<TransportPolicy, any Error> = .init {
        try TransportPolicy(contentsOf: Seeds.url("Tests/Fixtures/Format1/bundled.plist"))
    }
    private static let signedPayload: Result<Data, any Error> = .init {
        try UpdateEnvelope(parsing: Data(contentsOf: Seeds.url("Tests/Fixtures/Format1/update.json"))).payload
    }
    private static let shortEnvelope: Data = UpdateEnvelope(
        payload: Data("<dict/>".utf8), signatures: [(Data(count: 64), "a")]
    ).json

    private static let androidFiles: [Data] = Seeds.texts(
        """
        <network-security-config><base-config cleartextTrafficPermitted="false"><trust-anchors>
        <certificates src="system"/><certificates src="@raw/root" overridePins="true"/></trust-anchors></base-config>
        <debug-overrides><trust-anchors><certificates src="user"/></trust-anchors></debug-overrides>
        </network-security-config>
        """,
        """
        <network-security-config><domain-config><domain includeSubdomains="true">a.test</domain>
        <pin-set expiration="2030-01-01"><pin digest="SHA-256">\(Seeds.pin)</pin></pin-set>
        <certificateTransparency enabled="true"/><domain-config cleartextTrafficPermitted="true">
        <domain>b.a.test</domain><domain>10.0.0.1</domain><pin-set/></domain-config></domain-config>
        </network-security-config>
        """)
}
