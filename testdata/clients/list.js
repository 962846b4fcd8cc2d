// Prints the names of the ConfigMaps in the namespace default.
import { CoreV1Api, KubeConfig } from '@kubernetes/client-node';

const config = new KubeConfig();
config.loadFromDefault();
const { items } = await config.makeApiClient(CoreV1Api).listNamespacedConfigMap({ namespace: 'default' });
for (const item of items) {
  console.log(item.metadata.name);
}
