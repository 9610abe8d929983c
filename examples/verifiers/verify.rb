require "openssl"

# Checks Postern's signatures. Keep the method for your webhook's profile. `body` is the raw bytes.
module Postern
  class << self
    # `signature` is X-MLND-Signature.
    def verify_mailland(secret, body, signature, now: Time.now.to_i)
      first, *rest = signature.to_s.b.split(",")
      time = first.to_s[/\At=(.*)\z/, 1]
      fresh?(time, now) && any_equal?(rest, "v1=#{sign(secret, "#{time}.", body).unpack1("H*")}")
    end

    # `signature` is X-SendHQ-Signature.
    def verify_sendhq(secret, body, signature)
      any_equal?([signature.to_s], sign(secret, "", body).unpack1("H*"))
    end

    # `id`, `time` and `signature` are webhook-id, webhook-timestamp and webhook-signature.
    def verify_standard(secret, body, id, time, signature, now: Time.now.to_i)
      key = secret.delete_prefix("whsec_").unpack1("m0")
      fresh?(time, now) && any_equal?(signature.to_s.b.split, "v1,#{[sign(key, "#{id}.#{time}.", body)].pack("m0")}")
    end

    private

    def sign(key, prefix, body)
      raise ArgumentError, "The webhook secret is not set" if key.to_s.empty?

      OpenSSL::HMAC.digest("SHA256", key, prefix.b + body.b)
    end

    def fresh?(time, now) = time.to_s.b.match?(/\A\d{1,12}\z/) && (now - time.to_i).abs <= 300

    def any_equal?(candidates, expected) = candidates.any? { |candidate| OpenSSL.secure_compare(candidate, expected) }
  end
end
