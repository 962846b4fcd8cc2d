# Prints the names of the ConfigMaps in the namespace default.
require 'kubeclient'

context = Kubeclient::Config.read(File.join(Dir.home, '.kube', 'config')).context
client = Kubeclient::Client.new(context.api_endpoint, 'v1', ssl_options: context.ssl_options, auth_options: context.auth_options)
client.get_config_maps(namespace: 'default').each { |item| puts item.metadata.name }
