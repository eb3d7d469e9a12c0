import Foundation
import PinlatchAttest
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// Against PyPI's http-message-signatures.
@Suite(.enabled { await SignaturePeer.isUsable() })
struct OutsideSignatureTests {
    @Test func thePeerVerifiesWhatTheMiddlewareSent() async throws {
        let stage = try await SigningStage()
        let server: TestServer = try stage.server()
        let client: PinnedClient = try stage.client([
            RequestSigningMiddleware(signingEveryRequestWith: stage.key, keyID: "k", covering: [])
        ])
        _ = try await client.get(server.api())
        _ = try await client.post(server.api("/a?b=%20"), body: .data(Data("{}".utf8), contentType: "application/json"))
        var messages: [SignaturePeer.Message] = try server.requests.map { request in
            SignaturePeer.Message(
                method: request.method, url: try server.api(request.target).absoluteString,
                headers: Dictionary(uniqueKeysWithValues: request.headers.map { ($0.name, $0.value) }),
                body: request.text)
        }
        messages += [messages[1], messages[1]]
        (messages[2].method, messages[3].body) = ("PUT", "[]")
        let verdicts: [Bool] = try await SignaturePeer.run(
            key: stage.key.publicKey.pemRepresentation, messages,
            """
            verifier = HTTPMessageVerifier(signature_algorithm=algorithms.ECDSA_P256_SHA256, key_resolver=keys)
            def handle(request, body):
                try:
                    return len(verifier.verify(request, body=body, require_components=required)) == 1
                except InvalidSignature:
                    return False
            """)
        #expect(verdicts == [true, true, false, false])
    }

    @Test func whatThePeerSignedIsVerified() async throws {
        let key = try await DeviceKey.generate(in: .software)
        let stage = try FlowStage()
        try await stage.verifier.register(unattested: key.publicKey, id: "k", account: "ann")
        let requests: [FlowStage.Request] = [
            .init(method: "GET", target: "/", body: Data()), .init(target: "/a/b?c=%20&d", body: Data("é".utf8)),
        ]
        let messages: [SignaturePeer.Message] = requests.map {
            .init(
                method: $0.method, url: FlowStage.root + $0.target, headers: ["X-A": "1, 2"],
                body: String(decoding: $0.body, as: UTF8.self))
        }
        let signed: [[String: String]] = try await SignaturePeer.run(
            key: String(decoding: key.pemRepresentation.data, as: UTF8.self), messages,
            """
            signer = HTTPMessageSigner(signature_algorithm=algorithms.ECDSA_P256_SHA256, key_resolver=keys)
            more = ["@authority", "@scheme", "@request-target", "@path", "@query", "x-a"]
            def handle(request, body):
                signer.sign(request, key_id="k", label="first")
                signer.sign(request, key_id="k", nonce=request.method, tag="t", body=body, include_alg=bool(body),
                            expires=None if body else datetime.datetime.now() + datetime.timedelta(seconds=100),
                            covered_component_ids=required + more, append_if_signature_exists=True)
                return dict(request.headers)
            """)
        try #require(signed.count == messages.count)
        for (var request, headers) in zip(requests, signed) {
            request.headers = headers.map { ($0, $1) }
            var changed: [FlowStage.Request] = [request, request, request]
            (changed[0].method, changed[1].target, changed[2].body) = ("PUT", "/b", Data("e".utf8))
            for (other, step) in zip(changed, [.signature, .signature, .contentDigest] as [AttestationFailure.Step]) {
                #expect(try await stage.step(of: other) == step)
            }
            // The first is past its own expiry, and the second past the server's limit.
            let wait: TimeInterval = request.body.isEmpty ? 200 : 400
            stage.advance(wait)
            #expect(try await stage.step(of: request) == .age)
            stage.advance(-wait)
            #expect(try await stage.verifier.verify(request).account == "ann")
            #expect(try await stage.step(of: request) == .replay)
        }
    }
}

private enum SignaturePeer {
    struct Message: Encodable {
        var method: String
        var url: String
        var headers: [String: String]
        var body: String
    }

    private static let python: Program = .at(Locations.package.appending(path: ".build/venv/bin/python"))

    static func isUsable() async -> Bool {
        if Locations.isCI { return true }
        return (try? await python.run(["-c", "import http_message_signatures, requests"]))?.status == 0
    }

    /// What the function `handle`, which `code` defines, returns for each message.
    static func run<Reply: Decodable>(key: String, _ messages: [Message], _ code: String) async throws -> [Reply] {
        let script: String = """
            import datetime, json, sys, requests
            from http_message_signatures import *
            class Keys(HTTPSignatureKeyResolver):
                def resolve_public_key(self, key_id): return pem
                def resolve_private_key(self, key_id): return pem
            pem, keys, required = json.loads(input()).encode(), Keys(), ["@method", "@target-uri", "content-digest"]
            \(code)
            print(json.dumps([
                handle(requests.Request(m["method"], m["url"], m["headers"]).prepare(), m["body"].encode())
                for m in json.load(sys.stdin)]))
            """
        let input: Data = try JSONEncoder().encode(key) + [0x0A] + JSONEncoder().encode(messages)
        return try JSONDecoder().decode([Reply].self, from: await python.output(["-c", script], input: input))
    }
}
