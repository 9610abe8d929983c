require_relative "verify"

$stdin.binmode.each_line(chomp: true) do |line|
  profile, now, secret, base64, *headers = line.split("\t", -1)
  signature, id, time = headers.map { |value| value unless value.empty? }
  body = base64.unpack1("m0").force_encoding("UTF-8")
  case profile
  when "mailland" then p Postern.verify_mailland(secret, body, signature, now: now.to_i)
  when "sendhq" then p Postern.verify_sendhq(secret, body, signature)
  else p Postern.verify_standard(secret, body, id, time, signature, now: now.to_i)
  end
rescue ArgumentError
  raise unless secret.empty?

  p false
end
