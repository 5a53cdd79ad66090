"""Who a caller is. What they may read is the policy's business."""
