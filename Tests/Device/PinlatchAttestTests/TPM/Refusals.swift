import PinlatchAttest
import Testing

/// Expects an enrolment to fail at this step, for a reason that has these words.
func expectEnrolmentRefusal<Value>(
    at step: AttestationFailure.Step, saying words: String, from place: SourceLocation = #_sourceLocation,
    of body: () async throws -> Value
) async {
    let failure: AttestationFailure? = await #expect(throws: AttestationFailure.self, sourceLocation: place) {
        _ = try await body()
    }
    guard let failure else { return }
    #expect(failure.step == step && failure.reason.contains(words), "\(failure)", sourceLocation: place)
}
