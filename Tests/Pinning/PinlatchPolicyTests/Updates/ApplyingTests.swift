import Foundation
import PinlatchTestSupport
import PinlatchTesting
import PinlatchTrust
import Testing

struct ApplyingTests {
    private typealias XML = UpdateBench
    private let bench: UpdateBench
    private let good: Data

    init() throws {
        bench = try UpdateBench()
        good = try bench.key.sign(plist: bench.plist())
    }

    @Test func onlyAHigherSerialIsTaken() throws {
        #expect(try bench.bundled.applying(update: good, over: 4).serial == 5)
        #expect(bench.expectRejection(.notNewer, of: good, over: 5)?.serial == 5)
        bench.expectRejection(.notNewer, of: good, over: 6, isStored: true)
        bench.expectRejection(.notNewer, of: try bench.key.sign(plist: bench.plist(serial: 3)), over: 0)
    }

    @Test func onlyAStoredUpdateOutlivesItsExpiry() throws {
        let end = Date(timeIntervalSince1970: 1_577_836_800)
        let update: Data = try bench.key.sign(plist: bench.plist(expires: "2020-01-01"), at: end - 1)
        #expect(throws: UpdateRejection.self) { try bench.bundled.applying(update: update, over: 0, at: end) }
        bench.expectRejection(.expired, of: update)
        #expect(try bench.bundled.applying(update: update, over: 0, isStored: true).expires == end)
    }

    @Test(arguments: [false, true])
    func aSignedPayloadMustStillFit(isStored: Bool) throws {
        let file: URL = try bench.folder.write("root.pem", try TestAuthority().certificate.pem)
        let cases: [(UpdateRejection.Code, String, Data)] = [
            (.wrongApp, "another app", bench.plist(url: XML.url + "2")),
            (.wrongApp, "another app", bench.plist(url: nil)),
            (.invalidPolicy, "has no Pinlatch > Expires", bench.plist(expires: nil)),
            (.invalidPolicy, "names no local file", bench.plist(own: XML.array("AdditionalAnchors", file.path))),
            (.invalidPolicy, "unknown key", bench.plist(own: XML.dict("Domain", ""))),
        ]
        for (code, words, plist) in cases {
            let update: Data = try bench.key.envelope(around: plist)
            let rejection: UpdateRejection? = bench.expectRejection(code, of: update, isStored: isStored)
            #expect(rejection?.description.contains(words) == true && rejection?.serial == 5)
        }
    }

    @Test func thePayloadIsNotReadUnlessItsSignatureIsGood() throws {
        let junk = Data("junk".utf8)
        bench.expectRejection(.invalidPolicy, of: try bench.key.envelope(around: junk))
        bench.expectRejection(.badSignature, of: try UpdateSigningKey().envelope(around: junk))
        var fields = try EnvelopeFields(good)
        fields.payload = bench.plist(serial: 6).base64EncodedString()
        #expect(bench.expectRejection(.badSignature, of: try fields.json())?.serial == nil)
    }

    @Test func signingKeysAndIdentitiesStayThoseOfTheBundledPolicy() throws {
        let stranger = try UpdateSigningKey()
        let client: TestIdentity = try TestAuthority().issue(for: "client.test")
        let identity = try ClientIdentity(
            certificates: Data(client.chainPEM.utf8), privateKey: Data(client.key.pem.utf8))
        let bundled: TransportPolicy = try bench.bundled.adding(clientIdentities: ["a.test": DomainIdentity(identity)])
        let data: String = "<data>\(Data((client.chainPEM + client.key.pem).utf8).base64EncodedString())</data>"
        let entry: String = XML.dict("b.test", "<key>Certificate</key>\(data)<key>PrivateKey</key>\(data)")
        let plist: Data = bench.plist(listing: stranger.publicKey, own: XML.dict("ClientIdentities", entry))
        let next: TransportPolicy = try bundled.applying(update: bench.key.envelope(around: plist), over: 0)
        #expect(next.updates == bundled.updates)
        #expect(next.rules(for: try HostName("a.test")).clientIdentity == identity)
        #expect(next.rules(for: try HostName("b.test")).clientIdentity == nil)
        bench.expectRejection(.badSignature, of: try stranger.envelope(around: plist))
    }

    @Test func eitherAlphabetOfBase64IsRead() throws {
        var fields = try EnvelopeFields(
            bench.key.envelope(around: bench.plist(own: "<!-- ???????? >>>>>>>> -->")))
        #expect(fields.payload.contains("/") && fields.payload.contains("+"))
        func urlSafe(_ text: String) -> String {
            text.replacing("/", with: "_").replacing("+", with: "-").replacing("=", with: "")
        }
        fields.payload = urlSafe(fields.payload)
        fields.signatures = fields.signatures.map { ["sig": urlSafe($0["sig"] ?? "")] }
        #expect(try bench.bundled.applying(update: fields.json(), over: 0).serial == 5)
    }

    @Test func oneGoodSignatureAmongAtMostEightIsEnough() throws {
        var fields = try EnvelopeFields(good)
        fields.signatures.insert(contentsOf: repeatElement(["sig": "AAAA"], count: 7), at: 0)
        #expect(try bench.bundled.applying(update: fields.json(), over: 0).serial == 5)
        fields.signatures.append(["sig": "AAAA"])
        #expect(bench.expectRejection(.malformed, of: try fields.json())?.description.contains("limit of 8") == true)
        fields.signatures = []
        bench.expectRejection(.badSignature, of: try fields.json())
    }

    @Test func anUpdateMayFill32MiB() throws {
        let full: Data = good + Data(repeating: 0x20, count: 32 << 20 - good.count)
        #expect(try bench.bundled.applying(update: full, over: 0).serial == 5)
        let rejection: UpdateRejection? = bench.expectRejection(.malformed, of: full + Data([0x20]))
        #expect(rejection?.description.contains("limit of 32 MiB") == true)
    }

    @Test func aDamagedEnvelopeIsMalformed() throws {
        let text = String(decoding: good, as: UTF8.self)
        let damaged: [String] = [
            "", "[]", "{}", "<html>", String(text.dropLast(9)), text + text, String(repeating: "[", count: 100_000),
            text.replacing("policy+plist", with: "policy+json"),
            text.replacing(#""payload": ""#, with: #""payload": "!"#),
            text.replacing(#""payload": "#, with: #""payload": "AA", "payload": "#),
        ]
        for json in damaged { bench.expectRejection(.malformed, of: Data(json.utf8)) }
    }

    /// These files are never made again: they stand for what apps in the field have stored.
    @Test func aStoredUpdateOfFormat1StillOpens() throws {
        let folder: URL = Locations.package.appending(path: "Tests/Fixtures/Format1")
        let bundled = try TransportPolicy(contentsOf: folder.appending(path: "bundled.plist"))
        let next: TransportPolicy = try bundled.applying(
            update: Data(contentsOf: folder.appending(path: "update.json")), over: bundled.serial, isStored: true)
        let rules: HostRules = next.rules(for: try HostName("api.example.com"))
        #expect(bundled.serial == 1 && next.serial == 2)
        #expect(rules.pinSets.map { $0.pins.map(\.keyHash.bytes.first) } == [[3, 4]])
        #expect(rules.anchors?.anchors.count == 1 && rules.minimumTLS == .tls13)
        #expect(rules.reporting?.urls.map(\.absoluteString) == ["https://reports.example.com/pins"])
    }
}
