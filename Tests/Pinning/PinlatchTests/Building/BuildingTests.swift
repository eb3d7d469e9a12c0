import Foundation
import Pinlatch
import PinlatchTesting
import Testing

struct BuildingTests {
    @Test(arguments: [
        ("a+b", "a%2Bb"), ("a&b=c", "a%26b%3Dc"), ("100%25", "100%2525"), ("a b", "a%20b"), ("", ""),
        ("#?/;@[`{", "%23%3F%2F%3B%40%5B%60%7B"), ("é\r\n\0", "%C3%A9%0D%0A%00"), ("Az09-._~", "Az09-._~"),
    ])
    func namesAndValuesAreEscaped(text: String, escaped: String) {
        #expect(URLParameters([(text, text)]).encoded == "\(escaped)=\(escaped)")
    }

    @Test(arguments: [
        ("/p", "/p?q=%2B"), ("/p?", "/p?q=%2B"), ("/p?a=1+%2F", "/p?a=1+%2F&q=%2B"), ("/p?a&", "/p?a&q=%2B"),
        ("/p?a=?", "/p?a=?&q=%2B"), ("/p#f?g", "/p?q=%2B#f?g"),
    ])
    func aQueryJoinsWhatTheURLHas(before: String, after: String) throws {
        let start: URL = try url("https://\(api)\(before)")
        #expect(try start.appendingQuery(["q": "+"]).absoluteString == "https://\(api)\(after)")
        #expect(try start.appendingQuery([:]) == start)
    }

    @Test func queriesAndFormsKeepOrderAndRepeats() async throws {
        var parameters: URLParameters = ["z": "1+1", "a": "&", "z": "%"]
        parameters.add("a", "")
        let request: ReceivedRequest = try await received(.form(parameters), query: parameters)
        #expect(request.target == "/?z=1%2B1&a=%26&z=%25&a=")
        #expect(request.text == "z=1%2B1&a=%26&z=%25&a=")
        #expect(request.header("Content-Type") == "application/x-www-form-urlencoded")
    }

    @Test func jsonUsesTheCallersEncoder() async throws {
        let encoder = JSONEncoder()
        encoder.dateEncodingStrategy = .iso8601
        let request: ReceivedRequest = try await received(.json([Date(timeIntervalSince1970: 0)], encoder: encoder))
        #expect(request.text == #"["1970-01-01T00:00:00Z"]"#)
        #expect(request.header("Content-Type") == "application/json")
        #expect(throws: EncodingError.self) { try RequestBody.json([Double.nan]) }
    }

    @Test func multipartSendsFieldsDataAndFilesWithEscapedNames() async throws {
        let file = URL.temporaryDirectory.appending(path: "\(UUID()).txt")
        defer { try? FileManager.default.removeItem(at: file) }
        var form = MultipartForm()
        form.add("é\"\r\nX: 1", "one\ntwo")
        form.add("empty", data: Data(), fileName: "a\"; name=\"b\\", contentType: "text/csv; charset=utf-8")
        form.add("file", file: file)
        let body: RequestBody = try .multipart(form)
        #expect(body.isRepeatable)
        try Data("written later".utf8).write(to: file)

        let request: ReceivedRequest = try await received(body)
        let type: String = try #require(request.header("Content-Type"))
        let boundary: Substring = try #require(type.wholeMatch(of: #/multipart/form-data; boundary=(.+)/#)).1
        let lines: [String] = [
            "--\(boundary)", #"Content-Disposition: form-data; name="é%22%0D%0AX: 1""#, "", "one\ntwo",
            "--\(boundary)", #"Content-Disposition: form-data; name="empty"; filename="a%22; name=%22b%5C""#,
            "Content-Type: text/csv; charset=utf-8", "", "",
            "--\(boundary)", #"Content-Disposition: form-data; name="file"; filename="\#(file.lastPathComponent)""#,
            "Content-Type: application/octet-stream", "", "written later", "--\(boundary)--", "",
        ]
        #expect(request.text == lines.joined(separator: "\r\n"))
        #expect(request.header("Content-Length") == "\(request.body.count)")
        #expect(try RequestBody.multipart(form).contentType != type)
    }

    @Test(arguments: ["text/plain\r\nX: 1", "text/plain; a=\r\n\r\n", "text/plain\n", "png", ""])
    func aPartsContentTypeCannotAddAHeader(type: String) throws {
        var form = MultipartForm()
        form.add("a", data: Data(), contentType: type)
        let error: RequestError = try #require(throws: RequestError.self) { try RequestBody.multipart(form) }
        #expect(error.description.contains("content type of part 1"))
    }

    @Test func anEmptyMultipartFormIsAnError() {
        #expect(throws: RequestError.self) { try RequestBody.multipart(MultipartForm()) }
    }

    private func received(_ body: RequestBody, query: URLParameters = [:]) async throws -> ReceivedRequest {
        let stage = try Stage()
        let server: TestServer = try stage.server()
        let url: URL = try server.url(host: api).appendingQuery(query)
        _ = try await stage.client().send(PinnedRequest(url, method: .post, body: body))
        return try #require(server.requests.first)
    }
}
