package standin

import "maps"

func (c call) rules() reply {
	groups := []object{}
	for _, r := range c.org.Rules {
		folder := c.org.Folder(r.Folder)
		if folder == nil || !c.mayView(r.Folder) {
			continue
		}
		rule := object{
			"uid": r.UID, "name": r.Name, "folderUid": r.Folder, "query": r.Query,
			"labels": r.Labels, "annotations": r.Annotations, "type": "alerting", "state": "inactive",
		}
		if !r.Since.IsZero() {
			labels := map[string]string{"alertname": r.Name, "grafana_folder": folder.Title}
			maps.Copy(labels, r.Labels)
			rule["state"] = "firing"
			rule["alerts"] = []object{{"labels": labels, "annotations": r.Annotations, "state": "Alerting", "activeAt": r.Since}}
		}
		groups = append(groups, object{"name": r.UID, "file": folder.Title, "folderUid": r.Folder, "rules": []object{rule}})
	}
	return ok(object{"status": "success", "data": object{"groups": groups}})
}
